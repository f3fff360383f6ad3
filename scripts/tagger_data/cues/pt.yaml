negators: não sem nunca nem
emotion:
  happy:
    clear: >-
      feliz felizes felicidade* alegr* contente* contentíssim* contentamento júbilo jubilo* regozij*
      radiante* risonh* encantad* ditos* jovial* de_alegria que_alegria que_bom felizmente
      felicíssim* felicissim* venturos* exult* rejubil* alvoroç* folgaz* deliciad* rindo riam
    mild: >-
      sorri* riso risos risada* riu ria rir gargalhada* prazer* delici* delíci* satisf* entusiasm*
      enthusiasm* abraç* beij* carinho* ternura festa* festej* danç* cantava* obrigad* agradec*
      lind* maravilh* divert* ventura goz* gostos* gosto encanto* encantador* graça doce doçura
      applau* aplau* brinc* galhof* orgulh* esperança* abenço* bemdit* bendit* amor festiv* enlev*
      riram risinho* animad* parabéns parabens
  sad:
    clear: >-
      trist* entristec* chor* pranto* lágrima* lagrima* soluç* mágoa* magoa* magua* melanc* desgost*
      desesper* amargura* luto infeliz* desolad* saudade* desconsol* lagrimos* lacrim* pezar*
      pesaros* consternad* inconsolav* inconsoláv* desalent* desanim* angustiad* amargurad*
      desditos* desventur* carpi* lastim* nostalgi* pungente* acabrunh* lucto
    mild: >-
      dor dôr dores doloros* sofr* soffr* suspir* gemi* pobre coitad* morte morto morta morreu
      morrer moribund* túmulo tumulo sepul* enterro cadáver cadaver caixão adeus solidão abandon*
      desgraça* pena amarg* abatid* lament* afli* affli* agonia sozinh* mortos morro morria fallec*
      falec* defunt* cemiterio cemitério funeral fúnebre funebre viuva viúva orph* órf* doente
      miseria miséria martyrio martírio sombri* remorso* arrepend* compaixão despedi* resign*
      pobresinh* pobrezinh* infortun* perdão ai
  tense:
    clear: >-
      medo terror* aterr* pavor* apavor* horror horroriz* pânico susto assust* fúria furia furios*
      furor enfurec* raiva raivos* ira cólera colera coléric* perigo* ameaç* socorro assassin*
      zangad* berr* receios* amedront* aterroris* aterroriz* espavorid* encoleris* encoleriz* irad*
      enraivec* frenetic* phrenetic* bram* vocifer* exasper* acudam ladrão miseravel_! miserável_!
      maldição rangeu rangendo rancor* furibund*
    mild: >-
      terrível terrivel horrível horrivel trem* estremec* grit* rugi* sangue faca punhal* espada*
      pistola* espingarda* tiro tiros bala balas golpe* matar matou violen* fug* luta lucta combate
      inimig* ódio odio vingança maldit* infame canalha indign* irrit* pálid* pallid* punho* feroz
      receio temia temor alarm* inquiet* anciedade ansiedade sobresalt* sobressalt* agit* convuls*
      offeg* ofeg* arquej* livid* lívid* bofet* murro* punhalada* ferid* revolver revólver arma
      armas fogo incendio incêndio persegu* atac* arremet* arremess* agarr* empurr* insult* covarde*
      cobarde* traidor* patife* diabo* brutal* rouc* brad*
  mysterious:
    clear: >-
      mistério* misterio* mysterio* enigm* estranho estranha estranhos estranhas extranh* inexplic*
      fantasma* phantasma* espectr* sobrenatural* aparição
    mild: >-
      segredo* secret* esquisit* desconhecid* invis* sombra sombras trevas escur* névoa nevoeiro
      desaparec* desapparec* silêncio silencio sussurr* ocult* occult* sinistr* suspeit* vulto*
antagonist:
  antagonist:
    clear: >-
      lobo lobos bruxa ogro madrasta feiticeira vilão tirano bandido salteador assassino traidor
      crocodilo chacal hiena malvado malvada te_comer te_matar
    mild: >-
      gigante monstro diabo demónio demônio dragão feiticeiro raposa leão tigre urso serpente cobra
      pirata ladrão ladrões anão devorou rosnou vingança
style:
  formal:
    clear: >-
      outrossim porquanto conquanto não_obstante por_conseguinte cujo cuja cujos cujas vossa
      excelência excellencia majestade ilustre* illustre* mister circunstâncias circumstancias
    mild: >-
      todavia contudo comtudo porém qual quaes dever autoridade consideração carácter propósito
  casual:
    clear: >-
      mamã mamãe papá papai vovó olá oi legal fixe tá pra gosto gosta ok
    mild: >-
      eu meu minha brincar brinca escola hoje diz quero tenho está vou vamos olha amigo
  poetic:
    clear: >-
      pratead* crepúsculo crepusculo aurora* fulgor* sussurr* murmúrio* rouxinol* púrpura orvalho*
      pétala* luar
    mild: >-
      lua estrelas estrellas brisa ondas céu nuvens aroma* perfume* flores rosas sonho* alma luz
      sombra* mar
  humorous:
    clear: >-
      barriga pança ronca* caramba pateta* sogra careca chouriço* ridícul* ridicul* cómic*
    mild: >-
      nariz gordo* peruca calças burro
