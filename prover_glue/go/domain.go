// Package zkpoly runs gnark-crypto's fft.Domain operations in the zkpoly plugin, on a GPU or the CPU, directly on its
// element slices. It does not import gnark-crypto, so it works with any version and a patched one can import it.
package zkpoly

import (
	"fmt"
	"slices"
)

// Decimation has the values of fft.Decimation.
type Decimation uint8

const (
	// DIT takes bit-reversed input to natural output.
	DIT Decimation = iota
	// DIF takes natural input to bit-reversed output.
	DIF
)

// Order says where the value of index i lies in a slice.
type Order uint32

const (
	// Natural puts index i at position i.
	Natural Order = iota
	// BitReversed puts index i at position i with its bits reversed.
	BitReversed
)

// Option changes one call.
type Option struct{ coset bool }

// OnCoset moves the domain by its shift, as fft.OnCoset does.
func OnCoset() Option { return Option{coset: true} }

// Domain is the counterpart of an fft.Domain. It costs nothing to make, since its Field holds the plans.
type Domain[E Element] struct {
	field       *Field[E]
	cardinality uint64
	generator   E
	shift       E
}

// Domain takes an fft.Domain's Cardinality, Generator and FrMultiplicativeGen. The plugin checks them at first use.
func (f *Field[E]) Domain(cardinality uint64, generator, shift E) *Domain[E] {
	return &Domain[E]{f, cardinality, generator, shift}
}

// FFT transforms a in place, with the result of fft.Domain.FFT.
func (d *Domain[E]) FFT(a []E, decimation Decimation, options ...Option) error {
	return d.transform(opNTT, a, decimation, options)
}

// FFTInverse transforms a in place, with the result of fft.Domain.FFTInverse.
func (d *Domain[E]) FFTInverse(a []E, decimation Decimation, options ...Option) error {
	return d.transform(opINTT, a, decimation, options)
}

// Evaluate returns, at each point, the polynomial that has these values on the domain. A point may lie in the domain.
func (d *Domain[E]) Evaluate(values []E, order Order, points []E, options ...Option) ([]E, error) {
	if err := d.checkLength("values", values); err != nil {
		return nil, err
	}
	s := shape[E]{flags: planFromValues, input: order, root: d.generator}
	return d.field.evaluate(s, values, points, d.shiftFor(options))
}

func (d *Domain[E]) transform(operation uint32, a []E, decimation Decimation, options []Option) error {
	if err := d.checkLength("a", a); err != nil {
		return err
	}
	s := shape[E]{operation: operation, length: len(a), root: d.generator}
	switch decimation {
	case DIT:
		s.input = BitReversed
	case DIF:
		s.output = BitReversed
	default:
		return fmt.Errorf("zkpoly: decimation is %d, but must be DIT (0) or DIF (1)", decimation)
	}
	return d.field.execute(s, a, a, nil, d.shiftFor(options))
}

func (d *Domain[E]) checkLength(name string, slice []E) error {
	if uint64(len(slice)) != d.cardinality {
		return fmt.Errorf("zkpoly: len(%s) is %d, but the domain's cardinality is %d", name, len(slice), d.cardinality)
	}
	return nil
}

func (d *Domain[E]) shiftFor(options []Option) []E {
	if slices.Contains(options, OnCoset()) {
		return []E{d.shift}
	}
	return nil
}
