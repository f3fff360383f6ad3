negators: nicht kein keine nie ohne
emotion:
  happy:
    clear: >-
      glücklich* glückselig* freude freuden* freudig* freudestrahl* freute* freuen freut freue
      gefreut erfreut* froh frohe* frohlock* fröhlich* heiter* lustig* vergnügt* jubel* jubl*
      jauchz* selig seligkeit wonne* entzück* beglück* überglücklich* hurra wohlgemut*
    mild: >-
      glück glücks glückes lach* lächel* vergnügen munter* zufrieden* dankbar* herrlich* wunderbar*
      wunderschön* schön strahl* umarm* küßte* küsste* kuß kuss tanz* sang sangen fest feier*
      scherz* behaglich* herzlich* zärtlich* lieblich* spaß sonnig* sonnenschein erleichter*
  sad:
    clear: >-
      traurig* trauer* weinte* weinen weinend* weint geweint tränen* thränen* träne thräne schluchz*
      kummer* gram wehmut* wehmüt* wehmuth schwermut* schwermüt* betrüb* unglücklich* trostlos*
      verzweif* jammer* elend elends herzeleid schmerzlich* hoffnungslos* niedergeschlagen*
    mild: >-
      schmerz schmerzen schmerzes leid leiden seufz* klag* einsam* verlassen tot todt tote* todte*
      tod tode todes starb gestorben sterben* grab grabe sarg* begräbnis* begraben arme armer armen
      abschied* unglück weh wehe bitter* trüb* verloren reue sehnsucht trost mitleid* krank*
  tense:
    clear: >-
      angst* ängst* furcht fürchtete* entsetz* schreck* erschrak* erschrock* erschreck* grauen
      graus* panik wut wuth wüt* zorn* grimm* ingrimm* gefahr gefährlich* drohte* drohend* schrie
      schrien schrieen schrei brüll* kreisch* rasend* mörder* hilfe_! hülfe_! todesangst knirsch*
    mild: >-
      furchtbar* fürchterlich* zitter* bebte* bebend* blut blutig* messer dolch* schwert* pistole*
      gewehr* schuß schuss schüsse kugel* kampf* feind* stürzte* packte* riß riss faust fäuste floh
      flucht fliehen wild wilde* heftig* haß hass rache fluch* verflucht* teufel schurke* keuch*
      ärger* empör* töten tödten mord* bleich* flammen geschrei aufgeregt* angriff*
  mysterious:
    clear: >-
      geheimnisvoll* geheimnißvoll* rätsel* räthsel* unheimlich* gespenst* geisterhaft* spuk*
      seltsam* sonderbar* unerklärlich* spurlos mysteri*
    mild: >-
      geheimnis geheimniß geheimnisse geheim geheime* merkwürdig* wunderlich* schatten* nebel*
      dunkel* finster* mitternacht flüster* verschwunden verschwand unbekannt* unsichtbar*
      verborgen* gestalt erscheinung geister zauber* geräusch
