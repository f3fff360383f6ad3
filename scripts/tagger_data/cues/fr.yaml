negators: pas jamais sans ni point
emotion:
  happy:
    clear: >-
      heureux heureuse heureuses joie joies joyeu* bonheur gai gaie gais gaies gaiement gaîment
      gaieté gaîté ravi ravie ravissement enchanté* réjoui* allégresse radieu* content contente
      contents contentement félicité jubil* émerveill* hourra de_joie si_heureux si_heureuse
      très_content quel_bonheur ravis ravies ravissant* rayonn* enchantement hilarité bienheureu*
      triomphant* transporté* de_plaisir riant_aux éclats_de
    mild: >-
      souri* rire rires riait riaient riant rit rient plaisir* délic* charmant* merveill* douceur
      embrass* baiser* tendresse tendrement fête* danse* dansa* chanta* amus* extase ivresse
      épanoui* merci remerci* satisf* bravo triomph* soulag* magnifique* agréable* heureusement
      joli* beau_temps délices charmé* exquis* caress* applaud* gaillard* plaisant* enthousias*
      reconnaissan* espoir espérance bénir béni* fier fière paisible* rieu* folâtr* bonne_humeur
      belle_humeur
  sad:
    clear: >-
      triste tristes tristement tristesse* attrist* chagrin* pleur* larme larmes sanglot* désesp*
      désol* douleur douloureu* deuil mélancol* malheureuse navr* afflig* hélas pleurs éploré*
      inconsolable* consterné* déchirant* lugubre* le_coeur_gros coeur_gros cœur_gros coeur_serré
      cœur_serré détresse affliction abattement découragé* découragement larmoy* chagrine* plaintif*
      plaintive*
    mild: >-
      douleurs souffr* soupir* gémi* pauvre mort morte mourir mourut mourant* tombeau cercueil
      cimetière enterrement adieu* regret* malheur malheurs misère* solitude abandonn* pitié peine
      amer amère* amertume morne accabl* perdu perdue agonie lament* funèbre* malheureux
      malheureuses meurs meurt morts mortes défunt* tombe funérailles orphelin* veuve brisé* déchir*
      abattu* sombre amèrement souffrance* plaint* plaindre seule vide ennui* remords résign*
      consol* jamais_plus plus_jamais pauvres
  tense:
    clear: >-
      peur terreur* terrifi* effroi effray* épouvant* frayeur horreur angoiss* panique colère fureur
      furieu* rage danger* péril* menaç* menace* hurl* effaré* affol* assassin* au_secours exaspér*
      courrou* terrorisé* horrifi* éperdu* apeuré* alarm* anxiété anxieu* rageu* furibond* irrité*
      emporté* rugi* vocifér* grinç* crispé* crispa* misérable_! lâche_! étrangl* égorg*
      sueur_froide
    mild: >-
      terrible* horrible* affreu* trembl* frisson* frémi* cri cris cria criait sang sanglant*
      couteau poignard* épée* pistolet* revolver fusil* balle balles coups tuer tué tue meurtr*
      violen* brusquement précipit* saisit bondit poing* fuir fuite s'enfui* lutte combat* ennemi*
      haine vengeance misérable irrit* indign* inquiet* inquiét* pâle livide halet* fâché* féroce*
      crainte craign* redout* blême* pâli* pâlit tressaill* convuls* fiévreu* agit* brutal* bless*
      sabre* arme armes baïonnette* canon* obus feu incendie* poursui* attaqu* élança* recula*
      arracha* frappa* secoua* insult* injur* canaille* gredin* coquin* maudit* tonnerre rauque*
      farouche* sauve*
  mysterious:
    clear: >-
      mystère* mystérieu* étrange* énigm* inexplicable* fantôme* spectre* surnaturel* bizarre*
      apparition*
    mild: >-
      secret secrets secrète* singulier* singulière* inconnu* invisible* ombre ombres ténèbres
      obscur* brume* brouillard minuit disparu* silence chuchot* caché* sinistre* intrigu* soupçon*
      lueur* indice* fantastique*
antagonist:
  antagonist:
    clear: >-
      loup loups sorcière ogre ogresse marâtre tyran brigand brigands bandit assassin traître troll
      crocodile chacal hyène méchant méchante te_manger te_tuer te_dévorer
    mild: >-
      géant monstre diable démon dragon sorcier magicien renard lion tigre ours serpent pirate
      voleur voleurs nain dévora gronda vengeance
style:
  formal:
    clear: >-
      néanmoins nonobstant toutefois en_conséquence ledit ladite susdit* majesté excellence
      monseigneur daigna* daigne* eût fût eussent fussent veuillez circonstances considérable*
    mild: >-
      lequel laquelle lesquels auquel dont cependant égard devoir autorité considération caractère
      dessein
  casual:
    clear: >-
      maman papa mamie papi salut super chouette ok ouais ça sympa copain copains copine truc bof
      hein t'as j'aime
    mild: >-
      je mon ma mes jouer joue école aujourd'hui veux j'ai c'est on va regarde aime ami
  poetic:
    clear: >-
      argenté* crépuscule* aurore* azur* zéphyr* murmur* frémiss* rossignol* nacre* pourpre* rosée
      pétale* embaum* scintill* lueur*
    mild: >-
      lune étoiles brise vagues ciel nuages parfum* fleurs roses rêve* âme éternel* lumière ombre*
      mer or
  humorous:
    clear: >-
      bedaine ronfl* sapristi saperlipopette imbécile* nigaud* belle_mère andouille* saucisse*
      ridicul* comique* cocasse*
    mild: >-
      nez ventre gros perruque culotte âne d'ailleurs naturellement
