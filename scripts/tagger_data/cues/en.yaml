negators: not never no nor without wasn't isn't weren't didn't don't couldn't longer
emotion:
  happy:
    clear: >-
      happy happily happier happiest happiness joy joys joyful* joyous* glad gladly gladness
      gladden* delight delighted* delightful* delights rejoic* merry merrily merrier merriest
      merriment cheerful* cheery cheerily gaily gaiety glee gleeful* bliss blissful* rapture*
      rapturous* ecstasy ecstatic* overjoyed elated elation jubilant* jubilation exult* thrilled
      pleased enchanted contented* contentment jolly jovial* mirth mirthful beamed beaming hurrah*
      hooray hurray yay yippee thankful* grateful* blithe* light_hearted lighthearted so_happy
      very_happy for_joy with_joy with_delight with_pleasure great_pleasure how_beautiful how_lovely
      how_nice how_wonderful how_splendid how_delightful good_spirits high_spirits so_glad best_day
      much_fun laughed_and and_laughed celebrat* giggled giggles frolic* so_excited very_excited
      so_proud so_fun ever_after big_smile very_proud had_fun of_fun felt_good felt_happy was_happy
      were_happy cheered laughed_together best_friends
    mild: >-
      smile smiled smiles smiling* laugh laughed laughing* laughter laughs grinned grin grinning
      giggling chuckled cheer cheers cheering fun enjoy* pleasure pleasures pleasant* lovely
      beautiful beautifully wonderful* splendid* glorious* charming marvellous marvelous amazing
      fantastic delicious love loved loving* lovingly fondly tenderly affection* kiss kissed kisses
      kissing hug hugged hugs hugging embraced embracing danced dancing dance sang singing clapped
      feast feasted feasting wedding festiv* sunshine sunny radiant sparkled sparkling twinkled
      thank thanked thanks gratitude blessed blessing blessings content satisfied satisfaction
      relief relieved comfort comforted comfortable cosy cozy snug warmly heartily hearty proud
      proudly triumph* excited excitedly darling dearest sweet sweetly sweetest welcome welcomed
      congratulat* lucky luckiest fortunate gay amused playful* skipped loveliest admired prosper*
      peaceful*
  sad:
    clear: >-
      sad sadly sadder saddest sadness sadden* sorrow* grief griefs grieve* grieving weep weeps
      weeping wept tears tearful* sob sobs sobbed sobbing mourn* lament* unhappy unhappily
      unhappiness miserable miserably misery miseries wretchedness despair* desolate desolation
      melancholy heartbroken heartbreak* heartache broken_hearted brokenhearted heart_broke
      heart_ached heart_sank heavy_heart broken_heart woe woeful* anguish* forlorn* dejected*
      dejection despond* disconsolate* inconsolable doleful* downcast depressed bereave* bereft
      lonely loneliness lonesome homesick* bewail* wailed piteous* bitterly to_cry was_crying
      started_crying cried_and and_cried never_see never_again alas funeral crestfallen so_sad
      very_sad all_alone felt_sad was_sad began_crying very_upset felt_bad cried_bitterly
    mild: >-
      tear crying sigh sighed sighs sighing* sorry pity pitied pitiful* poor died dead death dying
      die grave graves coffin buried burial churchyard tomb widow orphan* suffer* pain painful ache
      ached aching weary wearily weariness gloom gloomy gloomily dismal* dreary hopeless* helpless*
      regret* remorse* disappoint* ashamed shame misfortune* unfortunate* afflict* distress*
      troubled wretched forsaken abandoned deserted farewell parting lost loss missed longing yearn*
      pined moan* groan* wail wailing plaintive* wistful* withered faded ill sick illness starving
      beggar consol* bitter bitterness drooped drooping no_more alone upset unlucky goodbye
  tense:
    clear: >-
      frighten* fright frightful* terror terrors terrif* horror horrors horrified panic* scared
      scary dreaded dreading alarmed aghast appalled feared fearful* fearing fears angry angrily
      angrier anger angered rage raged raging enraged fury furious* wrath* infuriated incensed
      indignant* indignation scream* shriek* shudder* trembled trembling danger dangerous* peril*
      menac* threaten* ferocious* savagely fiercely snarl* desperately frantic* murderer murderous
      kill_you kill_him kill_me stabbed strangl* throttl* heart_pounded heart_pounding heart_raced
      heart_hammered cold_sweat ran_cold help_! a_passion clenched gnash* cowered quaked quaking
      petrified consternation affright* so_angry very_angry gritted how_dare was_scared was_mad
      very_mad so_mad so_scared very_worried growled shaking_with afraid fear dread
    mild: >-
      terrible terribly horrible horribly horrid dreadful* awful tremble shiver* shaking anxious*
      anxiety nervous* uneasy uneasily worried worry agitat* dismay* startled shock shocked vexed
      vexation annoyed irritat* crossly scold* spiteful* hate hated hatred envy jealous* revenge
      vengeance curse cursed curses cursing damn* swore villain* scoundrel* wretch rascal* wicked
      fiend* monster* brute cruel* fierce savage violent* violence roar roared roaring growl* howl*
      yell* shouted bellow* hissed glared glaring scowl* stamped fist fists blood bloody bleeding
      wound wounded kill killed killing murder murdered slay knife dagger sword swords pistol*
      revolver gun guns rifle* shot bullet* axe blow blows struck smashed crash crashed attack*
      fight fighting fought battle struggl* seized grabbed clutch* dragged hurled rushed fled flee
      fleeing escape chase chased pursu* trapped gasp* panting breathless* desperate threat threats
      claws fangs jaws flames explosion storm drown* doom* hoarse* wildly pale froze lunged quarrel*
      devour* run_! mercy alarm mad hurt
  mysterious:
    clear: >-
      eerie eerily uncanny unearthly weird weirdly spectral spectre* specter* apparition*
      supernatural inexplicabl* unaccountabl* unexplained enigma* cryptic* strangeness occult
      otherworldly spooky creepy very_strange something_strange shadowy strange_sound strange_noise
      strange_light strange_voice strange_thing mysterious_sound mysterious_voice mysterious_light
      mysterious_figure could_it dark_figure
    mild: >-
      strange ghosts mystery mysteries riddle strangely odd oddly queer curious curiously singular
      peculiar puzzl* perplex* bewilder* secret secrets secretly secrecy hidden concealed unknown
      unseen invisible vanish* disappear* shadow shadows mist mists misty fog dim dimly darkness
      midnight moonlight whisper* footsteps footprints creak* rustl* flicker* glimmer* faint faintly
      muffled stealth* furtive* sinister ominous* omen foreboding presentiment stranger veiled
      masked cloaked hooded locked wondered wondering suspect* suspicion* suspicious* investigat*
      cipher symbols clue clues inscription vault crypt lantern silence stillness figure spell
      enchantment sorcer* magic trance vision incomprehensible indistinct* lurk* who_could
      what_could no_sign mysterious* baffl* mystif* haunted ghostly phantom* no_trace a_trace
      one_knew one_knows nobody_knew nobody_knows strangest
style:
  formal:
    clear: >-
      whom whilst thereupon whereupon wherein whereby whereas thereof therein thereby hitherto
      henceforth heretofore notwithstanding nevertheless moreover furthermore accordingly
      consequently subsequently aforesaid forthwith endeavour* endeavor* ascertain* circumstance*
      considerable considerably sufficient* acquaint* obliged propriety disposition countenance
      sentiments esteem* deemed requisite commenced proceeded latter in_which of_which to_which
      by_which with_which pursuant hereby respectfully herewith
    mild: >-
      however therefore thus upon which shall indeed ; regard* respect* occasion* conduct opinion*
      possess* entirely exceedingly extremely immediately previous* former various several necessary
      necessity consequence* situation intention* attention consideration observ* inform* request*
      receiv* obtain* express* present* appear* remain* permit* assur* perceiv* convinc* determin*
      resolv* establish* residence society character manner nature degree particular* general*
      honour* lordship ladyship sir madam scarcely whose having nor such its might committee council
      authority duly
  casual:
    clear: >-
      okay ok yeah yep yup nope hey hi wow gonna wanna gotta kinda sorta dunno guys guy stuff kids
      kid mom mum mommy mummy dad daddy grandma grandpa granny amma ain't awesome cool dude lol
      anyway whatever totally basically honestly yummy oops ugh huh gosh super pretty_much a_lot
      lots i_guess you_know i_mean buddy
    mild: >-
      don't didn't can't won't i'm it's that's i'll i've i'd you're he's she's we're they're let's
      isn't wasn't couldn't doesn't what's there's we'll got get gets getting just really maybe big
      like too so says go goes going want wants wanted look looks play playing fun friend friends
      school home mama papa today everyone everybody someone started lot nice things phone bus pizza
      one_day
  poetic:
    clear: >-
      ¶ o'er 'neath ere e'er twilight moonlight moonlit moonbeam* starlight starlit silvery shimmer*
      glimmer* luminous azure crimson amber gossamer dew dewy petal* blossom* lullaby murmur
      murmuring murmurs hush hushed dusk dawn nightingale* lilies fragran* ember embers like_a
      as_snow like_the sunbeam* ivory pearl pearls emerald sapphire
    mild: >-
      moon stars star sky skies sea waves tide wind winds breeze rain mist clouds cloud river leaves
      rose roses flowers bloom* meadow* willow* golden silver gold purple pale soft softly gentle
      gently sweet silent silence shadow shadows light glow* gleam* glitter* drift* float* whisper*
      song sings sang singing dream dreams soul heart wings breath sleep eternal beneath thee thy
      thou autumn spring winter snow frost sun sunset beauty veil*
  humorous:
    clear: >-
      ridiculous* absurd* ludicrous* preposterous* hilarious* comic* funny silly nonsense joke*
      burp* fart* underpants hiccup* sneez* snor* wobbl* waddl* splat squawk* pompous* smug*
      unfortunately technically officially apparently allegedly frankly indignantly
    mild: >-
      idiot* fool* goat* duck* goose hen pig* donkey* parrot* sausage* cheese* pudding* cabbage*
      turnip* pickle* custard jam pie socks trousers pants nose whiskers wig bottom belly aunt
      dignity dignified offended complain* blinked snort* sniffed tripped accidentally exactly
      precisely entirely slightly mostly committee expert opinion ( )
antagonist:
  antagonist:
    clear: >-
      wolf wolves witch witches ogre ogres ogress stepmother sorcerer sorceress enchantress
      enchanter villain tyrant bully bullies fiend robber robbers bandit bandits murderer swindler
      swindlers traitor hag cannibal troll crocodile jackal hyena hyenas vampire werewolf kidnapper
      brigand brigands miser wicked evil mean cruel eat_you kill_you eat_thee kill_thee devour_you
      gobble_you shall_die shalt_die
    mild: >-
      giant giants monster devil demon dragon goblin wizard magician fox lion tiger leopard bear
      shark serpent snake spider hawk pirate pirates thief thieves dwarf stepsister stepsisters
      death beast devoured gobbled growled snarled pounced envious greedy furious revenge wretch
ending:
  happy:
    clear: >-
      happily happy ever_after married wedding rejoic* saved rescued reunited safe safely hugged
      smiled thanked thank friends together won joy* glad proud forgave contented* prosper* peace
    mild: >-
      home laughed love loved escaped free found rich king queen kissed fun best well always
  sad:
    clear: >-
      died dead killed devoured drowned perished crushed slain hanged ate_him ate_her eaten too_late
      to_pieces to_death never_seen starved dying ruined wept grave corpse alas wretch* misfortune*
      sad sadly miserable serves_me i_deserve last_breath no_more_ado meal_of
    mild: >-
      lost caught seized fell fate death poor never alone cried fool foolish vain punished beaten
      broke broken gone nothing worse hungry trapped pains prey
  open:
    clear: replied retorted wonder perhaps whether you_think
    mild: said answered asked why maybe
