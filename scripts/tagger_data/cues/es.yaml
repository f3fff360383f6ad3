negators: "no sin nunca ni"
emotion:
  happy:
    clear: >-
      feliz felices felicidad* alegr* contento contenta contentos contentas contentísim* gozo
      gozos* júbilo* jubilos* regocij* dichoso dichosa alboroz* encantado* encantada* radiante* risueñ*
    mild: >-
      sonri* sonrí* sonre* risa risas reía* reír riendo rió rieron carcajada* placer* delici*
      deleit* satisf* entusiasm* abraz* beso besos besó besaba cariño* ternura fiesta* bail*
      cantaba* celebr* gracias agradec* hermos* maravill* divert* diviert* ventura goz* viva_!
  sad:
    clear: >-
      triste* tristísim* entristec* llor* llanto* lágrima* solloz* pena penas desconsol* melanc*
      afli* desesper* congoja* acongoj* amargura* pesadumbre luto desdich* infeliz desolad*
    mild: >-
      dolor dolores doloros* sufr* suspir* gemi* gimi* pobre pobrecit* muerte muerto muerta murió
      morir moribund* tumba sepul* entierro cadáver ataúd adiós soledad abandon* desgracia*
      lástima amarg* abatid* lament* ay huérfan* agonía perdido
  tense:
    clear: >-
      miedo terror* aterr* espant* horror horroriz* pánico pavor* susto asust* furia furios* furor
      enfurec* rabia ira iracund* cólera coléric* peligro* amenaz* socorro asesin*
      enojad* enfadad* despavorid* alarido*
    mild: >-
      terrible* horrible* tembl* estremec* grit* rugi* sangre sangr* cuchillo* puñal* navaja espada*
      pistola* fusil* tiro tiros bala balas dispar* golpe* matar mató mato violen* huir huy*
      lucha combate enemigo* odio venganza maldit* infame canalla indign* irrit* angustia* temor
      pálid* lívid* puño* feroz sobresalt* arroj*
  mysterious:
    clear: >-
      misterios* enigm* inexplicable* fantasma* espectr*
      sobrenatural* aparición
    mild: >-
      misterio extraño extraña extraños extrañas secreto* secreta* raro rara desconocid* invisible* sombra sombras tinieblas oscur* obscur*
      niebla medianoche desaparec* silencio susurr* ocult* siniestr* sospech* fantástic* bulto
