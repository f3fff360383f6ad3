negators: não sem nunca nem
emotion:
  happy:
    clear: >-
      feliz felizes felicidade* alegr* contente* contentíssim* contentamento júbilo jubilo* regozij*
      radiante* risonh* encantad* ditos* jovial*
    mild: >-
      sorri* riso risos risada* riu ria riam rir rindo gargalhada* prazer* delici* delíci* satisf*
      entusiasm* enthusiasm* abraç* beij* carinho* ternura festa* festej* danç* cantava* obrigad*
      agradec* lind* maravilh* divert* ventura goz* gos*
  sad:
    clear: >-
      trist* entristec* chor* pranto* lágrima* lagrima* soluç* mágoa* magoa* magua* melanc* desgost*
      desesper* amargura* luto infeliz* desolad* saudade* desconsol*
    mild: >-
      dor dôr dores doloros* sofr* soffr* suspir* gemi* pobre coitad* morte morto morta morreu
      morrer moribund* túmulo tumulo sepul* enterro cadáver cadaver caixão adeus solidão abandon*
      desgraça* pena amarg* abatid* lament* afli* affli* agonia sozinh*
  tense:
    clear: >-
      medo terror* aterr* pavor* apavor* horror horroriz* pânico susto assust* fúria furia furios*
      furor enfurec* raiva raivos* ira cólera colera coléric* perigo* ameaç* socorro assassin*
      zangad* berr*
    mild: >-
      terrível terrivel horrível horrivel trem* estremec* grit* rugi* sangue faca punhal* espada*
      pistola* espingarda* tiro tiros bala balas golpe* matar matou violen* fug* luta lucta combate
      inimig* ódio odio vingança maldit* infame canalha indign* irrit* pálid* pallid* punho* feroz
  mysterious:
    clear: >-
      mistério* misterio* mysterio* enigm* estranho estranha estranhos estranhas extranh* inexplic*
      fantasma* phantasma* espectr* sobrenatural* aparição
    mild: >-
      segredo* secret* esquisit* desconhecid* invis* sombra sombras trevas escur* névoa nevoeiro
      desaparec* desapparec* silêncio silencio sussurr* ocult* occult* sinistr* suspeit* vulto*
