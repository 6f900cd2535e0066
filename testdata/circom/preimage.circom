pragma circom 2.1.0;

include "circomlib/circuits/poseidon.circom";

// The prover knows a value whose Poseidon hash is the public output.
template Preimage() {
    signal input preimage;
    signal output hash <== Poseidon(1)([preimage]);
}

component main = Preimage();
