// Bench times gnark-crypto against the plugin and prints CSV. Set GOMAXPROCS and the plugin's processors together,
// with taskset.
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"

	bls "github.com/consensys/gnark-crypto/ecc/bls12-381/fr"
	blsfft "github.com/consensys/gnark-crypto/ecc/bls12-381/fr/fft"
	blspolynomial "github.com/consensys/gnark-crypto/ecc/bls12-381/fr/polynomial"
	bn "github.com/consensys/gnark-crypto/ecc/bn254/fr"
	bnfft "github.com/consensys/gnark-crypto/ecc/bn254/fr/fft"
	bnpolynomial "github.com/consensys/gnark-crypto/ecc/bn254/fr/polynomial"

	"zkpoly"
)

var (
	first      = flag.Int("from", 8, "log2 of the first size")
	last       = flag.Int("to", 24, "log2 of the last size")
	step       = flag.Int("step", 2, "step in log2 of the size")
	fields     = flag.String("fields", "bn254,bls12_381", "fields to time")
	operations = flag.String("operations", "ntt,coset_ntt,coset_intt,eval", "operations to time")
	budget     = flag.Duration("time", 50*time.Millisecond, "least time spent on each figure")
	ratios     = map[string][]float64{}
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func chosen(list *string, name string) bool { return slices.Contains(strings.Split(*list, ","), name) }

// bestMicroseconds is the quickest of at least two runs, which follow the run that checks the results.
func bestMicroseconds(run func()) float64 {
	best := time.Duration(math.MaxInt64)
	for runs, begun := 0, time.Now(); runs < 2 || time.Since(begun) < *budget; runs++ {
		start := time.Now()
		run()
		best = min(best, time.Since(start))
	}
	return float64(best) / float64(time.Microsecond)
}

type stockDomain[E, D, O any] interface {
	FFT([]E, D, ...O)
	FFTInverse([]E, D, ...O)
}

func compare[E zkpoly.Element, P ~[]E, D ~uint8, O any](
	name string, modulus *big.Int, stock stockDomain[E, D, O], size uint64, generator, shift E, onCoset O,
	powers func(E, []E), eval func(*P, *E) E,
) {
	field := must(zkpoly.FieldOf[E](modulus))
	domain := field.Domain(size, generator, shift)
	theirs := make(P, size)
	powers(shift, theirs)
	ours := make([]E, size)
	points := []E{theirs[size/2]}
	dif, dit := D(zkpoly.DIF), D(zkpoly.DIT)
	for _, operation := range []struct {
		name        string
		stock, ours func()
	}{
		{"ntt", func() { stock.FFT(theirs, dif) }, func() { check(domain.FFT(ours, zkpoly.DIF)) }},
		{"coset_ntt", func() { stock.FFT(theirs, dit, onCoset) },
			func() { check(domain.FFT(ours, zkpoly.DIT, zkpoly.OnCoset())) }},
		{"coset_intt", func() { stock.FFTInverse(theirs, dif, onCoset) },
			func() { check(domain.FFTInverse(ours, zkpoly.DIF, zkpoly.OnCoset())) }},
		{"eval", func() { theirs[0] = eval(&theirs, &points[0]) },
			func() { ours[0] = must(field.Evaluate(ours, points))[0] }},
	} {
		if !chosen(operations, operation.name) {
			continue
		}
		copy(ours, theirs)
		operation.stock()
		operation.ours()
		if !slices.Equal(ours, theirs) {
			log.Fatalf("%s %s of size %d differs from gnark-crypto's", name, operation.name, size)
		}
		stockTime, ourTime := bestMicroseconds(operation.stock), bestMicroseconds(operation.ours)
		ratios[operation.name] = append(ratios[operation.name], stockTime/ourTime)
		fmt.Printf("%s,%s,%.0f,%.2f,%.2f,%.2f\n",
			name, operation.name, math.Log2(float64(size)), stockTime, ourTime, stockTime/ourTime)
	}
}

func main() {
	flag.Parse()
	if *first < 0 || *last > 28 || *step < 1 {
		log.Fatalf("-from %d -to %d -step %d: sizes go from 0 to 28, in steps of at least 1", *first, *last, *step)
	}
	info := must(zkpoly.ReadInfo())
	fmt.Printf("# %s: %s\nfield,operation,log_size,stock_us,zkpoly_us,ratio\n", info.Backend, info.Description)
	for bits := *first; bits <= *last; bits += *step {
		size := uint64(1) << bits
		if chosen(fields, "bn254") {
			d := bnfft.NewDomain(size)
			compare("bn254", bn.Modulus(), d, size, d.Generator, d.FrMultiplicativeGen, bnfft.OnCoset(),
				bnfft.BuildExpTable, (*bnpolynomial.Polynomial).Eval)
		}
		if chosen(fields, "bls12_381") {
			d := blsfft.NewDomain(size)
			compare("bls12_381", bls.Modulus(), d, size, d.Generator, d.FrMultiplicativeGen, blsfft.OnCoset(),
				blsfft.BuildExpTable, (*blspolynomial.Polynomial).Eval)
		}
	}
	for _, name := range strings.Split(*operations, ",") {
		if len(ratios[name]) == 0 {
			log.Fatalf("nothing was timed for operation %q on fields %q", name, *fields)
		}
		logSum := 0.0
		for _, ratio := range ratios[name] {
			logSum += math.Log(ratio)
		}
		mean := math.Exp(logSum / float64(len(ratios[name])))
		fmt.Printf("# %s: geometric mean %.2f, least %.2f\n", name, mean, slices.Min(ratios[name]))
	}
}
