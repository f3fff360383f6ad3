negators: pas jamais sans ni point
emotion:
  happy:
    clear: >-
      heureux heureuse heureuses joie joies joyeu* bonheur gai gaie gais gaies gaiement gaîment
      gaieté gaîté ravi ravie ravis ravissement enchanté* réjoui* allégresse radieu* content
      contente contents contentement félicité jubil* émerveill* hourra
    mild: >-
      souri* rire rires riait riaient riant rit rient plaisir* délic* charmant* merveill* douceur
      embrass* baiser* tendresse tendrement fête* danse* dansa* chanta* amus* extase ivresse
      épanoui* merci remerci* satisf* bravo triomph* soulag* magnifique* agréable*
  sad:
    clear: >-
      triste tristes tristement tristesse* attrist* chagrin* pleur* larme larmes sanglot* désesp*
      désol* douleur douloureu* deuil mélancol* malheureux malheureuse navr* afflig* hélas
    mild: >-
      douleurs souffr* soupir* gémi* pauvre mort morte mourir mourut mourant* tombeau cercueil
      cimetière enterrement adieu* regret* malheur malheurs misère* solitude abandonn* pitié
      peine amer amère* amertume morne accabl* perdu perdue agonie lament* funèbre*
  tense:
    clear: >-
      peur terreur* terrifi* effroi effray* épouvant* frayeur horreur angoiss* panique colère
      fureur furieu* rage danger* péril* menaç* menace* hurl* effaré* affol* assassin* au_secours
      exaspér* courrou*
    mild: >-
      terrible* horrible* affreu* trembl* frisson* frémi* cri cris cria criait sang sanglant*
      couteau poignard* épée* pistolet* revolver fusil* balle balles coups tuer tué tue meurtr*
      violen* brusquement précipit* saisit bondit poing* fuir fuite s'enfui* lutte combat* ennemi*
      haine vengeance misérable irrit* indign* inquiet* inquiét* pâle livide halet* fâché* féroce*
  mysterious:
    clear: >-
      mystère* mystérieu* étrange* énigm* inexplicable* fantôme* spectre* surnaturel* bizarre*
      apparition*
    mild: >-
      secret secrets secrète* singulier* singulière* inconnu* invisible* ombre ombres ténèbres
      obscur* brume* brouillard minuit disparu* silence chuchot* caché* sinistre* intrigu* soupçon*
      lueur* indice* fantastique*
