style:
  formal:
    - The trustees convened on the fourth of March to consider the matter of the bridge. After lengthy deliberation it was resolved that the tolls should remain in force, and that the engineer be requested to submit a further report.
    - Dr. Amadi had served the institute for twenty-six years, during which her judgment had seldom been questioned. It was therefore with considerable reluctance that the director asked her to account for the discrepancy.
    - I write to inform you that the vessel arrived on Tuesday, and that the cargo was found to be in satisfactory condition. I regret, however, that the captain has declined to renew his engagement. I remain your obedient servant.
    - The ambassador received the delegation with every courtesy. He assured them that their petition would be given due consideration, although he was not at liberty to disclose the intentions of his government.
    - In the third year of her reign the queen decreed that no subject should be imprisoned without a hearing. The nobility opposed the measure; nevertheless it was proclaimed throughout the realm and duly enforced.
    - “I must respectfully decline,” said the witness. “The information was entrusted to me in confidence, and I do not consider myself entitled to divulge it.” The magistrate inclined his head and directed the clerk to proceed.
    - The expedition departed at the appointed hour. Provisions had been calculated for ninety days, and each member had been instructed in the duties that would be required of him should the commander be incapacitated.
    - It is with profound regret that the family announces the sale of the estate. Those who have been employed upon it will be retained until the conclusion of the year, and suitable provision shall be made for their dependants.
  casual:
    - So I get to the station, right, and my phone's dead. No ticket, no cash, nothing. I just kind of stood there for a bit. Then this guy from work shows up and he's like, need a ride? Yeah, I really did.
    - Once upon a time, there was a little girl named Mia. She loved to play outside with her dog. One day, she saw a big red ball in the park. "Can I play too?" she asked. The boy said yes, and they played all day.
    - Ben had a toy truck. He liked it very much. One day the wheel came off. Ben was sad and went to his mom. "Don't worry, we can fix it," she said. They fixed it together and Ben was happy again.
    - Me and Jess had been meaning to clean out the garage since forever. Saturday we finally did it. Found a bunch of old tapes, two bikes, and a box of Dad's stuff. We didn't get much done after that, to be honest.
    - “You coming or what?” Dev yelled. “Hang on, I can't find my keys.” “They're in the door, man.” Okay, so it wasn't my best morning. We grabbed some coffee and hit the road around ten.
    - Tom and Lily were best friends. They liked to build things with blocks. "Let's make a tall tower!" said Lily. They put one block on top of another. The tower fell down, but they did not mind. They tried again.
    - My roommate's got this thing about plants. We've got like thirty of them now. I don't mind, really, it's just that I can't get to the window anymore. Anyway, last week she went away and left me in charge.
    - There was a small bunny who lived near a farm. He wanted a carrot, but the gate was shut. He asked the cow for help. The cow pushed the gate and it opened. "Thank you!" said the bunny. He learned that it is good to ask.
    - Look, I wasn't even supposed to be working that night. Carla called in sick, so there I was, wiping tables and checking my texts, when these two kids come in and ask if we've got any pie left. Sure, I said. Why not.
    - Grandpa picked me up after practice and we got burgers. He asked how school was going and I said fine, I guess. He didn't push it. That's what I like about him. We just sat in the truck and ate our fries.
  poetic:
    - Evening poured its slow honey over the hills. The river, tired of carrying the sky, laid it down among the reeds, and one by one the stars opened like small white flowers in the dark.
    - She was a lantern in the long corridor of his winters. When she spoke, the frost loosened its fingers from the glass; when she was silent, the snow came down like forgiveness.
    - The sea remembers. All night it turns its silver pages, whispering the names of the drowned to the moon, and at dawn it leaves on the sand a thin hem of salt and light.
    - "I left my name beside the well,\nmy shadow by the door,\nand followed where the swallows fell\nbeyond the shining shore."
    - Autumn came barefoot through the orchard, trailing smoke. Leaves let go like held breath. Somewhere a bell was ringing, and its sound drifted over the fields, gold upon gold, until it was only air.
    - Beneath the willow the old woman wove the wind into her hair. Years fell around her soft as petals, and each one, touching the water, became a ring, and each ring widened into silence.
    - In the blue hour the city is a sleeping whale. Rain threads its needles through the lamplight, stitching roof to roof, and every window holds a small amber dream.
    - "the rain has no house\nit knocks at every leaf\nand the earth, that patient mother,\nopens and opens\nher dark green hands"
    - Morning unfolded, petal by petal, over the meadow. Dew trembled on the spider's harp, and a lark climbed the ladder of its own song until the sky swallowed it whole.
    - His grief was a country of ash and birches. He walked there nightly under a thin moon, and the wind sang through his ribs as through the bones of a ruined chapel.
    - O little boat, O sliver of the moon, carry me past the sleeping islands, past the last gull and the last light, to where the horizon melts and the stars come down to drink.
    - The desert breathed. Dunes rose and fell like the flanks of some ancient beast, and the night, a bowl of black glass, brimmed with cold fire, spilling its embers on the edge of the world.
    - They danced where the fireflies kindled the dusk, two flames leaning on one wind. Time slept in the clover. Even the shadows, those shy sisters of the light, crept close to listen.
    - "Sleep now, the tide is turning,\nthe nets are hung with stars;\nthe harbour lamp is burning\nfor ships beyond the bars."
  humorous:
    - Gerald had been a dragon for six hundred years and had never once filled in a tax return. This was, the inspector explained, not technically a defence. Gerald ate him, which turned out to require a different form.
    - The plan was foolproof, which was unfortunate, because we had brought Kevin. By noon he had glued himself to the mayor, apologised to a lamp post and been bitten by a vegetarian goose.
    - My aunt's cheese was banned in three counties and worshipped in a fourth. She kept it in the shed, partly for the flavour and partly because it had started answering the telephone.
    - Sir Humphrey was the bravest knight in the kingdom, according to a survey of Sir Humphrey. He had once defeated a turnip. It had been, he insisted, an unusually large turnip, and it had started it.
    - The cat called an emergency meeting about the food bowl, the bottom of which was now visible. Nobody came. He noted this in the minutes, knocked the minutes off the table, and sat on them with enormous dignity.
    - “Is it supposed to be on fire?” asked the king. “Only slightly,” said the wizard, whose eyebrows had left some time ago. There was a loud burp, and the royal trousers sailed majestically out of the window.
    - I decided to take up jogging, and told everyone, which I felt was the hard part. On Monday I bought the shoes. On Tuesday I rested. By Friday my doctor had described me as a medical sofa.
    - The Committee for Shorter Meetings met for eleven hours. It agreed unanimously to disagree, appointed a subcommittee to find the biscuits, and elected a duck as treasurer, the duck being the only one awake.
    - Professor Wobblebottom invented a machine for buttering toast. It buttered the toast, the ceiling, the postman and most of Belgium. “A minor snag,” he said, sliding past at forty miles an hour in his underpants.
    - The ghost was terrible at haunting. He said “boo” like a man asking for directions, tripped over his own sheet, and had twice been put through the wash. Frankly, the family found him less alarming than the boiler.
    - Our goat has eaten two hats, a passport and the instructions for keeping goats. Legally speaking he may now be a Canadian. He denies everything, usually with his mouth full.
    - The robot had been programmed to conquer Earth but, owing to a typo, had conquered Perth, where nobody noticed. It now worked weekends at a sandwich shop and complained about the pickles like everyone else.
    - It was a perfectly ordinary wedding, apart from the llama. To be fair, the llama had been invited, which was more than could be said for the groom's mother, and it spat at considerably fewer people.
    - Captain Noodle was the worst pirate alive. He got seasick in the bath, his parrot had resigned, and he had buried the map and kept the hole. “Arr,” he said, checking his notes.
  none:
    - She parked behind the depot and turned off the engine. The office light was still on. She took the folder from the back seat, locked the car, and crossed the yard to the side door.
    - By the second week the crew had cleared the lower field. Marek kept the count in a notebook and paid them on Fridays. When it rained they worked in the barn, mending crates.
    - The ship dropped out of orbit at six. Lieutenant Okoro checked the seals, logged the fuel, and woke the others. Below them the landing site was still in darkness.
    - He found his sister in the kitchen, reading the letter again. She looked up when he came in. “They want an answer by Monday,” she said. He sat down across from her and took off his coat.
    - The soldiers reached the ford before noon and found the bridge gone. Their captain sent two men upstream. The rest watered the horses and waited under the trees.
emotion:
  neutral:
    - Once upon a time, there was a little boy named Sam. He lived in a small house with his mom and dad.
    - One day, Lily went to the park. She saw a big tree and a box under it. She wanted to see what was inside.
    - She checked her phone, put the groceries on the counter and started to fill the kettle.
    - The train left at nine. He found a seat by the window and opened his laptop.
    - "\"Can you help me?\" asked the bird. \"Yes, I can,\" said the dog. They went to look for some sticks."
    - The moon was up and the street was dark, so he turned on the bicycle lamp and rode home the usual way.
  happy:
    - They played together all day and had so much fun. From then on they were the best of friends.
    - Lily jumped up and down and clapped her hands. "Thank you, Mom! I love it!" she said with a big smile.
    - She read the email twice. She had got the job. She laughed out loud and spun around the kitchen.
    - The whole team piled onto him, cheering. He had never felt so proud in his life.
    - Tim was so excited. He hugged his dad and ran outside to show everyone.
    - Warmth spread through her chest. They were all home, all safe, and she could not stop smiling.
  sad:
    - The toy was broken. Ben felt very sad and he began to cry. Nobody wanted to play with him.
    - She still set out two cups every morning, and then remembered that he was gone. She missed him so much.
    - He sat on the edge of the empty bed with the collar in his hands. His throat ached and his eyes stung.
    - The little bird had no friends. She hung her head and a tear rolled down her cheek.
    - They buried her on a grey Tuesday. Afterwards the house felt hollow, and nobody could bear to speak.
  tense:
    - Her heart pounded. The footsteps were right behind her now, and the door would not open. She ran.
    - The big dog growled and showed its teeth. Tom was very scared. He wanted to run but he could not move.
    - “Get down!” he shouted. Glass exploded over them and the car skidded toward the edge.
    - Ten seconds left. His hands shook as he cut the wire, sweat running into his eyes, the alarm blaring.
    - Sara was mad. "Give it back! It's mine!" she yelled, and she pushed him hard.
    - She held her breath, pulse racing, as the man with the knife stopped outside the closet.
  mysterious:
    - Every night at three a light appeared in the empty house, and every morning the dust lay undisturbed.
    - The letter had no stamp and no name. Inside was a small brass key and a line of symbols she could not read.
    - A thin fog crept over the marsh. Somewhere in it a bell was ringing, though the church had sunk a century ago.
    - The footprints led to the middle of the snowy field and stopped. Nobody could explain where he had gone.
    - Something whispered her name from behind the wall. When she turned, there was no one there, only a faint glow.
    - One day, Mia found a strange door behind the shelf. An odd blue light came from under it. What could be inside?
    - The stranger in the grey cloak cast no shadow. He left a coin on the table and vanished into the mist.
    - All the clocks had stopped at the same minute. The room was locked from within, and the portrait was missing.
    - No one knew who had built the tower or why. The old people spoke of it in whispers, and said it kept a secret.
    - The signal came again from the dead planet, the same eerie pattern, as if something down there were waiting.
    - In the photograph there was a fifth figure, pale and blurred, whom none of them remembered.
    - Shadows shifted between the ancient trees. The forest had gone strangely silent, and unseen eyes seemed to watch.
