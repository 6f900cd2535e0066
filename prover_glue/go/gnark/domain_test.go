//go:build !patched

package gnark

import (
	"math/big"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"

	bls "github.com/consensys/gnark-crypto/ecc/bls12-381/fr"
	blsfft "github.com/consensys/gnark-crypto/ecc/bls12-381/fr/fft"
	"github.com/consensys/gnark-crypto/ecc/bn254/fr"
	"github.com/consensys/gnark-crypto/ecc/bn254/fr/fft"
	"github.com/consensys/gnark-crypto/ecc/bn254/fr/polynomial"
	bw6 "github.com/consensys/gnark-crypto/ecc/bw6-761/fr"
	bw6fft "github.com/consensys/gnark-crypto/ecc/bw6-761/fr/fft"
	"github.com/consensys/gnark-crypto/field/babybear"
	babybearfft "github.com/consensys/gnark-crypto/field/babybear/fft"
	"github.com/consensys/gnark-crypto/field/goldilocks"
	goldilocksfft "github.com/consensys/gnark-crypto/field/goldilocks/fft"
	"github.com/consensys/gnark-crypto/utils"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"zkpoly"
)

type settable[E any] interface {
	*E
	SetBytes([]byte) *E
}

func randomElements[E any, P settable[E]](count int) []E {
	source := rand.NewChaCha8([32]byte{byte(count)})
	elements := make([]E, count)
	for i := range elements {
		var digits [64]byte
		_, _ = source.Read(digits[:])
		P(&elements[i]).SetBytes(digits[:])
	}
	return elements
}

func fieldOf[E zkpoly.Element](t *testing.T, modulus *big.Int) *zkpoly.Field[E] {
	field, err := zkpoly.FieldOf[E](modulus)
	require.NoError(t, err)
	return field
}

func bn254Domain(t *testing.T, stock *fft.Domain) *zkpoly.Domain[fr.Element] {
	return fieldOf[fr.Element](t, fr.Modulus()).Domain(stock.Cardinality, stock.Generator, stock.FrMultiplicativeGen)
}

type stockDomain[E, D, O any] interface {
	FFT([]E, D, ...O)
	FFTInverse([]E, D, ...O)
}

func compareTransforms[E zkpoly.Element, P settable[E], D ~uint8, O any](
	t *testing.T, modulus *big.Int, stock stockDomain[E, D, O], size uint64, generator, shift E, onCoset O,
) {
	domain := fieldOf[E](t, modulus).Domain(size, generator, shift)
	input := randomElements[E, P](int(size))
	before := executions(t)
	for _, decimation := range []zkpoly.Decimation{zkpoly.DIT, zkpoly.DIF} {
		for cosets := range 2 {
			stockOptions, options := []O{onCoset}[:cosets], []zkpoly.Option{zkpoly.OnCoset()}[:cosets]
			want, got := slices.Clone(input), slices.Clone(input)
			stock.FFT(want, D(decimation), stockOptions...)
			require.NoError(t, domain.FFT(got, decimation, options...))
			require.True(t, slices.Equal(want, got), "FFT of %d %T, %v, %v", size, shift, decimation, options)
			stock.FFTInverse(want, D(decimation), stockOptions...)
			require.NoError(t, domain.FFTInverse(got, decimation, options...))
			require.True(t, slices.Equal(want, got), "inverse of %d %T, %v, %v", size, shift, decimation, options)
		}
	}
	require.Equal(t, before+8, executions(t))
}

func TestTransformsEqualStock(t *testing.T) {
	for _, n := range []uint64{1, 2, 4, 64, 1 << 9, 1 << 14} {
		for _, d := range []*fft.Domain{fft.NewDomain(n), fft.NewDomain(n, fft.WithShift(fr.NewElement(77)))} {
			compareTransforms(t, fr.Modulus(), d, n, d.Generator, d.FrMultiplicativeGen, fft.OnCoset())
		}
		a := blsfft.NewDomain(n)
		compareTransforms(t, bls.Modulus(), a, n, a.Generator, a.FrMultiplicativeGen, blsfft.OnCoset())
		b := bw6fft.NewDomain(n)
		compareTransforms(t, bw6.Modulus(), b, n, b.Generator, b.FrMultiplicativeGen, bw6fft.OnCoset())
		c := babybearfft.NewDomain(n)
		compareTransforms(t, babybear.Modulus(), c, n, c.Generator, c.FrMultiplicativeGen, babybearfft.OnCoset())
		g := goldilocksfft.NewDomain(n)
		compareTransforms(t, goldilocks.Modulus(), g, n, g.Generator, g.FrMultiplicativeGen, goldilocksfft.OnCoset())
	}
}

func horner(coefficients polynomial.Polynomial, points []fr.Element) (values []fr.Element) {
	for _, point := range points {
		values = append(values, coefficients.Eval(&point))
	}
	return values
}

func TestEvaluationFromValuesEqualsStock(t *testing.T) {
	stock := fft.NewDomain(1 << 10)
	coefficients := randomElements[fr.Element](1 << 10)
	points := append(randomElements[fr.Element](2), fr.Element{}, stock.Generator, stock.FrMultiplicativeGen)
	want := horner(coefficients, points)

	values := slices.Clone(coefficients)
	stock.FFT(values, fft.DIF, fft.OnCoset())
	got, err := bn254Domain(t, stock).Evaluate(values, zkpoly.BitReversed, points, zkpoly.OnCoset())
	require.NoError(t, err)
	assert.Equal(t, want, got)

	stock.FFTInverse(values, fft.DIT, fft.OnCoset())
	utils.BitReverse(values)
	stock.FFT(values, fft.DIT)
	got, err = bn254Domain(t, stock).Evaluate(values, zkpoly.Natural, points)
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

// More lengths than the cache holds, so plans are destroyed while other goroutines run.
func TestEvaluationEqualsStockFromManyGoroutines(t *testing.T) {
	field := fieldOf[fr.Element](t, fr.Modulus())
	coefficients, points := randomElements[fr.Element](600), randomElements[fr.Element](3)
	var group sync.WaitGroup
	for first := range 4 {
		group.Go(func() {
			for length := first + 1; length <= len(coefficients); length += 4 {
				got, err := field.Evaluate(coefficients[:length], points)
				assert.NoError(t, err)
				assert.Equal(t, horner(coefficients[:length], points), got)
				if length%100 == 0 {
					runtime.GC()
				}
			}
		})
	}
	group.Wait()
}

func TestEvaluationOfNothing(t *testing.T) {
	field := fieldOf[fr.Element](t, fr.Modulus())
	got, err := field.Evaluate(nil, randomElements[fr.Element](2))
	require.NoError(t, err)
	assert.Equal(t, make([]fr.Element, 2), got)
	got, err = field.Evaluate(randomElements[fr.Element](2), nil)
	require.NoError(t, err)
	assert.Empty(t, got)
}

func TestBadCallsAreRefusedAndChangeNothing(t *testing.T) {
	field, stock := fieldOf[fr.Element](t, fr.Modulus()), fft.NewDomain(8)
	a := randomElements[fr.Element](8)
	assert.ErrorContains(t, bn254Domain(t, stock).FFT(a[:7], zkpoly.DIF), "len(a) is 7")
	assert.ErrorContains(t, bn254Domain(t, stock).FFT(a, 2), "decimation is 2")
	for _, domain := range []*zkpoly.Domain[fr.Element]{
		field.Domain(8, fft.NewDomain(16).Generator, stock.FrMultiplicativeGen),
		field.Domain(8, fr.Element{}, stock.FrMultiplicativeGen),
		field.Domain(8, stock.Generator, fr.Element{}),
	} {
		var refusal *zkpoly.Error
		require.ErrorAs(t, domain.FFT(a, zkpoly.DIF, zkpoly.OnCoset()), &refusal)
		assert.Contains(t, refusal.Status, "BAD_SCALAR")
	}
	assert.Equal(t, randomElements[fr.Element](8), a)

	_, err := zkpoly.FieldOf[bw6.Element](fr.Modulus())
	assert.ErrorContains(t, err, "has 48 bytes")
	_, err = zkpoly.FieldOf[babybear.Element](big.NewInt(15))
	assert.ErrorContains(t, err, "BAD_FIELD")
}
