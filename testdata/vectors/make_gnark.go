// Prints vectors made by gnark-crypto's transforms and evaluation.
package main

import (
	"fmt"
	"slices"
	"unsafe"

	blsfft "github.com/consensys/gnark-crypto/ecc/bls12-381/fr/fft"
	blspolynomial "github.com/consensys/gnark-crypto/ecc/bls12-381/fr/polynomial"
	bnfft "github.com/consensys/gnark-crypto/ecc/bn254/fr/fft"
	bnpolynomial "github.com/consensys/gnark-crypto/ecc/bn254/fr/polynomial"
)

// Other frameworks' BN254 roots first differ from this one at 64.
const length = 64

type element[E any] interface {
	*E
	SetUint64(uint64) *E
	Inverse(*E) *E
}

type domain[E, D, O any] interface {
	FFT([]E, D, ...O)
	FFTInverse([]E, D, ...O)
}

func printElements[E any](key string, elements ...E) {
	fmt.Print(key)
	for _, value := range elements {
		fmt.Printf(" %x", unsafe.Slice((*byte)(unsafe.Pointer(&value)), unsafe.Sizeof(value)))
	}
	fmt.Println()
}

func printCases[E any, Pointer element[E], Polynomial ~[]E, D, O any](
	field string, stock domain[E, D, O], root, shift E, dif, dit D, onCoset O, eval func(*Polynomial, *E) E,
) {
	input := make(Polynomial, length)
	for i := range input {
		Pointer(&input[i]).Inverse(Pointer(new(E)).SetUint64(uint64(i + 2)))
	}
	begin := func(operation, order string) {
		fmt.Printf("\noperation %s\nfield %s\nform montgomery\nlength %d\nbatch 1\norder %s\n",
			operation, field, length, order)
		printElements("input", input...)
	}
	transform := func(operation, order string, run func([]E, D, ...O), decimation D, options ...O) {
		begin(operation, order)
		printElements("root", root)
		if len(options) > 0 {
			printElements("shift", shift)
		}
		output := slices.Clone(input)
		run(output, decimation, options...)
		printElements("output", output...)
	}
	// The three that a Groth16 proof makes.
	transform("intt", "nr", stock.FFTInverse, dif)
	transform("ntt", "rn", stock.FFT, dit, onCoset)
	transform("intt", "nr", stock.FFTInverse, dif, onCoset)

	begin("evaluate", "nn")
	printElements("points", input[1])
	printElements("output", eval(&input, &input[1]))
}

func main() {
	fmt.Println("# Made by make_gnark.go with gnark-crypto 0.21.0.")
	bn := bnfft.NewDomain(length)
	printCases("bn254", bn, bn.Generator, bn.FrMultiplicativeGen, bnfft.DIF, bnfft.DIT, bnfft.OnCoset(),
		(*bnpolynomial.Polynomial).Eval)
	bls := blsfft.NewDomain(length)
	printCases("bls12_381", bls, bls.Generator, bls.FrMultiplicativeGen, blsfft.DIF, blsfft.DIT, blsfft.OnCoset(),
		(*blspolynomial.Polynomial).Eval)
}
