// Only a claim that counts steps needs the local ones. The others' counterexamples get them back.
// check --property settles => holds states=3
// check --property stays_low => violated steps=5
// check --property returns => violated
// check --property counts => violated says="the never claim at" says="may count steps"
byte x;
active proctype p() { byte a; x = 1; a = 1; a = a + 1; x = a }
never settles { accept: do :: x != 2 od }
never stays_low { do :: assert(x < 2) od }
never returns { do :: true :: x == 2 -> break od; accept: do :: x != 0 od }
never counts { x == 0; x == 1; x == 1; x == 1 }
