emotion:
  neutral:
  - The pump ran off the aft battery bank, so she traced the cable back through the bulkhead and checked each clamp. Two were loose. She tightened them, wiped her hands and wrote it in the log.
  - '"How far to the depot?" "Six hours if the road holds." "And fuel?" "Enough. We can top up at the crossing." He folded the map and put it back in the door pocket.'
  - The company had started out hauling gravel and moved into containers when the port expanded. By now it ran forty trucks, most of them leased, and paid a little under the going rate.
  - He set the trim, watched the gauge settle at thirty metres and handed over the controls. The next watch was in four hours. There was coffee in the galley, and he went to get some.
  - '"Hell, I don''t know," she said. "Ask Marco, he did the ordering." She went back to counting crates, ticking them off on a clipboard.'
  - The engine was an old diesel, loud and simple, and a person who knew it could fix nearly anything with three wrenches. It burned oil, so they carried a spare drum.
  - They agreed on a price, half now and half on delivery. The broker counted the coins twice, wrote out a receipt and told them which dock to use.
  - She scrolled through the listings on the bus. Most were too far out, and one had no windows. She saved two and messaged the agent about Thursday.
  - 'The war had ended before he was born, and what was left of it was mostly paperwork: permits, zones, a stamp for every border. He kept his in a plastic sleeve.'
  - I had the late shift that week. You stock the cooler, you mop, you sell some lottery tickets. Around three a guy comes in for cigarettes and we talk about baseball.
  happy:
  - The engine coughed, caught and held. For a second nobody moved, and then they were all yelling and pounding each other on the back, filthy and grinning like kids.
  - They ate on the roof with their feet over the edge, passing the bottle. The air was warm. She couldn't remember when she had last felt this easy, and she let herself enjoy it.
  - The hatch swung open and clean air poured in. He lay on the deck in the sun and just breathed, laughing a little. They had made it.
  - '"You''re hired," she said. I got as far as the parking lot before I called my mom, and we both screamed.'
  - He had saved her a seat, and the good half of the sandwich. She leaned into him and felt the whole week slide off her shoulders.
  - By the second round they were telling the old stories, and even the captain was wiping her eyes from laughing. It felt like a family.
  sad:
  - His mug was still on its hook. Nobody used it and nobody took it down. She looked at it every morning, and every morning it hurt in the same place.
  - She played the voicemail again, just to hear him clear his throat. Then she sat in the car with the engine off until the windows fogged.
  - They had nothing to bury, so they each said something and dropped his cap over the side. It floated a long time. No one could look at the others.
  - '"I should have been there," he said. His voice cracked. "She asked me to come, and I said I was busy."'
  - The house sold in a week. I walked through the empty rooms one last time and stopped at the pencil marks on the door frame, where we had stopped growing.
  - Everything she owned had gone down with the boat. She sat on the pier in a borrowed coat, hollow, too tired even to cry.
  tense:
  - Water was coming in faster than the pump could clear it. The hull groaned. "Get that door shut!" she shouted, and the lights went out.
  - The contact was closing. Nobody spoke, nobody moved. He held his breath, sweat running into his eyes, and listened to the torpedo's whine getting louder.
  - '"Back off," she said. He took another step. Her hand found the wrench behind her, and her pulse hammered in her ears.'
  - '"You lied to me!" "Don''t you dare put this on me." He slammed his fist on the table, and the whole bar went quiet.'
  - The needle dropped past the red line and kept going. A rivet shot across the compartment. "We're too deep. Blow the tanks, now!"
  - Headlights swung into the alley. We ran. I hit the fence, tore my hand open on the wire and heard the first shot crack behind us.
  - The air was nearly gone. Her head pounded and her fingers would not close on the valve. If it didn't turn this time, they were dead.
  - The guard studied her papers for much too long. He picked up the phone. She kept smiling and measured the distance to the door.
  mysterious:
  - 'There it was again, under the engine noise: a slow ticking, out where the chart showed nothing at all. It stopped whenever they stopped.'
  - The cabin was empty, the stove still warm, the table set for three. There were no tracks in the snow, coming or going.
  - The crate had no markings and weighed far too much. "Don't ask what's in it," the man said, "and don't open it, whatever you hear."
  - Someone had been editing the file at night. Only one word changed each time, and read in order, the words were starting to make a sentence.
  - A pale glow drifted up out of the trench, turned as if to look at them, and went out. None of them could say what it had been.
