negators: nicht kein keine nie ohne
emotion:
  happy:
    clear: >-
      glücklich* glückselig* freude freuden* freudig* freudestrahl* freute* freuen freut freue
      gefreut erfreut* froh frohe* frohlock* fröhlich* heiter* lustig* vergnügt* jubel* jubl*
      jauchz* selig seligkeit wonne* entzück* beglück* überglücklich* hurra wohlgemut* vor_freude
      voll_freude so_glücklich sehr_glücklich so_froh wie_schön wie_herrlich lachten strahlte
      strahlend* frohsinn frohmut* freudvoll* hocherfreut glücksgefühl* überselig* übermütig*
      ausgelassen* juchhe* herzensfreude
    mild: >-
      glück glücks glückes lach* lächel* vergnügen munter* zufrieden* dankbar* herrlich* wunderbar*
      wunderschön* schön strahl* umarm* küßte* küsste* kuß kuss tanz* sang sangen fest feier*
      scherz* behaglich* herzlich* zärtlich* lieblich* spaß sonnig* sonnenschein erleichter* gottlob
      gott_sei köstlich* prächtig* reizend* wohlig* innig* liebevoll* freundlich* klatschte* hüpfte*
      küßten küssten küsse kichert* belustig* begeister* stolz hoffnung hochzeit* befriedig* fidel*
      schmunzel* genoß genoss
  sad:
    clear: >-
      traurig* trauer* weinte* weinen weinend* weint geweint tränen* thränen* träne thräne schluchz*
      kummer* gram wehmut* wehmüt* wehmuth schwermut* schwermüt* betrüb* unglücklich* trostlos*
      verzweif* jammer* elend elends herzeleid schmerzlich* hoffnungslos* niedergeschlagen* weinten
      weine weinst verweint* tränenvoll* wehklag* gramvoll* kummervoll* bekümmer* schmerzvoll*
      todtraurig* tieftraurig* bitterlich untröstlich* heimweh herzzerreiß* zähren grämte* wimmer*
      mutlos* muthlos* melanchol* verzagt* herz_schwer
    mild: >-
      schmerz schmerzen schmerzes leid leiden seufz* klag* einsam* verlassen tot todt tote* todte*
      tod tode todes starb gestorben sterben* grab grabe sarg* begräbnis* begraben arme armer armen
      abschied* unglück weh wehe bitter* trüb* verloren reue sehnsucht trost mitleid* krank* ach
      gebrochen* leiche* gräber* friedhof* kirchhof* waise* witwe wittwe qual qualen schmerzte
      stöhn* düster* öde freudlos* enttäusch* bedauer* nimmer nie_wieder nie_mehr lebewohl leb_wohl
      verstorben* müde
  tense:
    clear: >-
      angst* ängst* furcht fürchtete* entsetz* schreck* erschrak* erschrock* erschreck* grauen
      graus* panik wut wuth wüt* zorn* grimm* ingrimm* gefahr gefährlich* drohte* drohend* schrie
      schrien schrieen schrei brüll* kreisch* rasend* mörder* hilfe_! hülfe_! todesangst knirsch*
      bedroh* drohen drohung* todesschreck* schauder* schauderte* erbost* entrüst* tobte* toben
      schäumte* ballte* geballt* zornig* zähneknirsch* donnerte* herrschte_ihn fuhr_auf aufschrei*
      gellend* bestürz* verdammt* elender hund_! feuer_! gotteswillen gottes_willen erwürg* würgte*
      umbringen totschlag* erschieß* bange
    mild: >-
      furchtbar* fürchterlich* zitter* bebte* bebend* blut blutig* messer dolch* schwert* pistole*
      gewehr* schuß schuss schüsse kugel* kampf* feind* stürzte* packte* riß riss faust fäuste floh
      flucht fliehen wild wilde* heftig* haß hass rache fluch* verflucht* teufel schurke* keuch*
      ärger* empör* töten tödten mord* bleich* flammen geschrei aufgeregt* angriff* unruh*
      aufregung* erregung erregt* starrte* stampfte* schleuderte* zerrte* stieß hastig* atemlos*
      athemlos* totenbleich todtenbleich leichenblaß erblaßte* erbleich* funkelnd* funkelte*
      höhnisch* hohn böse trotzig* waffe* säbel* degen revolver* hieb* krach* verfolg* rettung
      retten gewalt* schimpf* streit* heiser*
  mysterious:
    clear: >-
      geheimnisvoll* geheimnißvoll* rätsel* räthsel* unheimlich* gespenst* geisterhaft* spuk*
      seltsam* sonderbar* unerklärlich* spurlos mysteri*
    mild: >-
      geheimnis geheimniß geheimnisse geheim geheime* merkwürdig* wunderlich* schatten* nebel*
      dunkel* finster* mitternacht flüster* verschwunden verschwand unbekannt* unsichtbar*
      verborgen* gestalt erscheinung geister zauber* geräusch
antagonist:
  antagonist:
    clear: >-
      wolf wölfe hexe menschenfresser stiefmutter zauberin bösewicht tyrann räuber mörder verräter
      troll krokodil schakal hyäne unhold böse dich_fressen dich_töten
    mild: >-
      riese ungeheuer monster teufel dämon drache kobold zauberer fuchs löwe tiger bär schlange
      pirat dieb zwerg stiefschwester fraß verschlang knurrte neidisch rache
style:
  formal:
    clear: >-
      demnach demzufolge hinsichtlich bezüglich dergestalt daselbst hierauf indessen mithin sonach
      insofern obgleich obschon wiewohl gleichwohl desselben derselben denselben vermöge behufs
      geruhte majestät exzellenz hochwürden allerhöchst* ehrerbiet* untertänig* angelegenheit*
      verhältnisse
    mild: >-
      welcher welche welches welchem welchen jedoch dessen deren umstände* pflicht* würde gesinnung*
      erwägung* bedeutung nunmehr ferner vielmehr allein
  casual:
    clear: >-
      mama papa oma opa hallo tschüss okay ok toll super klasse cool echt mal halt na nee nö gibt's
      geht's hab hab's ist's guck* kriegen kriegt quatsch klar prima
    mild: >-
      ich mein meine mag spielen spielt schule heute ja doch bloß gern isst sagt fragt geht hat kann
  poetic:
    clear: >-
      silbern* golden* dämmer* schimmer* funkel* säusel* rausch* wogen mondlicht sternen* abendrot
      morgenrot nachtigall* purpur* lenz gefilde äther* hauch* wipfel*
    mild: >-
      mond sterne wind wellen himmel wolken nebel duft* blüten rosen traum träume seele ewig* licht
      glanz schatten leise meer
  humorous:
    clear: >-
      schnarch* bauch schnaps dummkopf esel schafskopf donnerwetter potz* sapperment pantoffel*
      wurst würste glatze schwiegermutter komisch* drollig*
    mild: >-
      nase dick* bier perücke hose* nämlich bekanntlich leider übrigens würdig*
