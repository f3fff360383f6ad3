negators: "no sin nunca ni"
emotion:
  happy:
    clear: >-
      feliz felices felicidad* alegr* contento contenta contentos contentas contentísim* gozo gozos*
      júbilo* jubilos* regocij* dichoso dichosa alboroz* encantado* encantada* radiante* risueñ*
      de_alegría qué_alegría qué_gusto qué_bien muy_contento muy_contenta felizmente dicha_de
      dichosos dichosas felicísim* alborozo jovial* gozaba* embeles* enhorabuena albricias algazara
      riéndose
    mild: >-
      sonri* sonrí* sonre* risa risas reía* reír riendo rió rieron carcajada* placer* delici*
      deleit* satisf* entusiasm* abraz* beso besó besaba cariño* ternura fiesta* bail* cantaba*
      celebr* gracias agradec* hermos* maravill* divert* diviert* ventura goz* viva_! dicha encanto*
      encantador* delicioso* precios* dulce* dulzura besos besaba* besando aplau* festiv* broma*
      reían ríe ríen risotada* orgullos* esperanza* bendit* amor animad* gusto
  sad:
    clear: >-
      triste* tristísim* entristec* llor* llanto* lágrima* solloz* pena penas desconsol* melanc*
      afli* desesper* congoja* acongoj* amargura* pesadumbre luto desdich* infeliz desolad*
      tristeza* apenad* apesadumbr* compungid* desconsuelo inconsolable* pesaros* dolorid* lastimer*
      plañ* lloros* qué_pena de_dolor ay_de desventurad* desalent* desaliento pesares nostalgia
    mild: >-
      dolor dolores doloros* sufr* suspir* gemi* gimi* pobre pobrecit* muerte muerto muerta murió
      morir moribund* tumba sepul* entierro cadáver ataúd adiós soledad abandon* desgracia* lástima
      amarg* abatid* lament* ay huérfan* agonía perdido muertos mueres muero moría fallec* difunt*
      cementerio funeral* fúnebre* viuda enferm* miseria martirio tormento sombrí* desengañ*
      remordim* arrepent* compasión despedi* sola resign* pobrecill* infortun* perdón
  tense:
    clear: >-
      miedo terror* aterr* espant* horror horroriz* pánico pavor* susto asust* furia furios* furor
      enfurec* rabia ira iracund* cólera coléric* peligro* amenaz* socorro asesin* enojad* enfadad*
      despavorid* alarido* temeros* atemoriz* amedrent* sobrecog* encoleriz* airad* enojo* frenétic*
      frenesí bramó bramando rugió vocifer* exasper* auxilio ladrones miserable_! canalla* maldición
      crispad* rechin* echando_chispas temblando te_mato matarte pavoros*
    mild: >-
      terrible* horrible* tembl* estremec* grit* rugi* sangre sangr* cuchillo* puñal* navaja espada*
      pistola* fusil* tiro tiros bala balas dispar* golpe* matar mató mato violen* huir huy* lucha
      combate enemigo* odio venganza maldit* infame canalla indign* irrit* angustia* temor pálid*
      lívid* puño* feroz sobresalt* arroj* temía temo temiendo alarm* inquiet* ansiedad zozobra
      agit* convuls* jadea* palidec* bofet* puñet* puñalada* herid* revólver sable* escopeta*
      navajazo* arma armas fuego incendio* persegu* atac* acomet* abalanz* agarr* empuj* insult*
      cobarde* traidor* demonio* brutal* fiera ronc* chill*
  mysterious:
    clear: >-
      misterios* enigm* inexplicable* fantasma* espectr* sobrenatural* aparición
    mild: >-
      misterio extraño extraña extraños extrañas secreto* secreta* raro rara desconocid* invisible*
      sombra sombras tinieblas oscur* obscur* niebla medianoche desaparec* silencio susurr* ocult*
      siniestr* sospech* fantástic* bulto
antagonist:
  antagonist:
    clear: >-
      lobo lobos bruja ogro ogra madrastra hechicera villano tirano bandido bandidos asesino traidor
      cocodrilo chacal hiena malvado malvada te_comeré te_mataré comerte matarte
    mild: >-
      gigante monstruo diablo demonio dragón duende brujo hechicero zorro zorra león tigre oso
      serpiente víbora pirata ladrón ladrones enano hermanastra devoró gruñó venganza
style:
  formal:
    clear: >-
      asimismo empero no_obstante por_consiguiente en_virtud cuyo cuya cuyos cuyas susodich*
      vuestra_merced excelencia majestad ilustre* insigne* hubiese hubiere menester otrosí
      circunstancias
    mild: >-
      sin_embargo cual cuales dicho respecto mas aquel aquella deber autoridad consideración
      carácter índole propósito
  casual:
    clear: >-
      mamá papá abuelita abuelito hola vale oye genial guay ok chévere gusta gustan encanta mami
      papi porfa
    mild: >-
      yo mi mis jugar juega escuela hoy dice quiero tengo está voy vamos mira bueno amigo amigos
  poetic:
    clear: >-
      plateado* argent* crepúsculo aurora* céfiro* fulgor* susurr* murmull* ruiseñor* nácar* púrpura
      arrull* lucero* rocío pétalo* azahar*
    mild: >-
      luna estrellas brisa olas cielo nubes aroma* perfume* flores rosas sueño alma eterno* luz
      sombra* mar azul oro
  humorous:
    clear: >-
      barriga panza ronca* caramba caracoles majadero* zopenco* borrico suegra calva chorizo*
      ridícul* cómic*
    mild: >-
      nariz narices gordo* peluca pantalones burro por_supuesto
