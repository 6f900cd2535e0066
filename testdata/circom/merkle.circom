pragma circom 2.1.0;

include "circomlib/circuits/poseidon.circom";

// The prover knows a leaf and its path in the Poseidon tree whose root is the public output.
template MerklePath(depth) {
    signal input leaf;
    signal input siblings[depth];
    signal input isRightChild[depth];
    signal output root;

    signal nodes[depth + 1];
    signal swaps[depth];
    nodes[0] <== leaf;
    for (var level = 0; level < depth; level++) {
        isRightChild[level] * (isRightChild[level] - 1) === 0;
        swaps[level] <== isRightChild[level] * (siblings[level] - nodes[level]);
        nodes[level + 1] <== Poseidon(2)([nodes[level] + swaps[level], siblings[level] - swaps[level]]);
    }
    root <== nodes[depth];
}

component main = MerklePath(3);
