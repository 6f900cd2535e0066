package zkpoly

import (
	"fmt"
	"math/big"
	"runtime"
	"slices"
	"sync"
	"unsafe"
)

// Element is any of gnark-crypto's prime field elements, all of which are in Montgomery form.
type Element interface {
	~[1]uint32 | ~[1]uint64 | ~[4]uint64 | ~[5]uint64 | ~[6]uint64
}

// Evaluation takes polynomials of any length, so the cache needs a bound.
const maxPlans = 256

// Field is a prime field in the plugin. It caches plans, and any goroutine may use it.
type Field[E Element] struct {
	library *library
	handle  unsafe.Pointer
	mutex   sync.Mutex
	plans   map[shape[E]]*plan
}

type shape[E Element] struct {
	operation          uint32
	flags              uint64
	length, pointCount int
	input, output      Order
	root               E
}

// plan is destroyed once neither the cache nor a running call holds it.
type plan struct{ handle unsafe.Pointer }

type fieldKey[E Element] string

var fields sync.Map

// FieldOf returns the one Field for a modulus, as in FieldOf[fr.Element](fr.Modulus()).
func FieldOf[E Element](modulus *big.Int) (*Field[E], error) {
	if modulus == nil || modulus.Sign() <= 0 {
		return nil, fmt.Errorf("zkpoly: modulus is %v, but must be an odd prime", modulus)
	}
	digits := modulus.Bytes()
	key := fieldKey[E](digits)
	field, found := fields.Load(key)
	if !found {
		slices.Reverse(digits)
		created, err := createField[E](digits)
		if err != nil {
			return nil, err
		}
		if field, found = fields.LoadOrStore(key, created); found {
			created.library.destroy(created.library.fieldDestroy, created.handle)
		}
	}
	return field.(*Field[E]), nil
}

func createField[E Element](modulus []byte) (*Field[E], error) {
	l, err := loadLibrary()
	if err != nil {
		return nil, err
	}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	desc := fieldDesc{size: uint32(unsafe.Sizeof(fieldDesc{})), form: formMontgomery}
	desc.modulus.data, desc.modulus.bytes = pin(&pinner, modulus)
	var handle unsafe.Pointer
	if err := l.call(l.fieldCreate, unsafe.Pointer(&desc), unsafe.Pointer(&handle)); err != nil {
		return nil, err
	}
	info := fieldInfo{size: uint32(unsafe.Sizeof(fieldInfo{}))}
	err = l.call(l.fieldInfo, handle, unsafe.Pointer(&info))
	if element := *new(E); err == nil && uintptr(info.elementBytes) != unsafe.Sizeof(element) {
		err = fmt.Errorf("zkpoly: %T has %d bytes, but an element of this %d-bit field has %d",
			element, unsafe.Sizeof(element), info.bits, info.elementBytes)
	}
	if err != nil {
		l.destroy(l.fieldDestroy, handle)
		return nil, err
	}
	return &Field[E]{library: l, handle: handle, plans: map[shape[E]]*plan{}}, nil
}

// pin lets C read a slice's address from a struct.
func pin[T any](pinner *runtime.Pinner, slice []T) (data unsafe.Pointer, bytes uint64) {
	if len(slice) == 0 {
		return nil, 0
	}
	pinner.Pin(&slice[0])
	return unsafe.Pointer(&slice[0]), uint64(len(slice)) * uint64(unsafe.Sizeof(slice[0]))
}

func (f *Field[E]) planFor(s shape[E]) (*plan, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if cached := f.plans[s]; cached != nil {
		return cached, nil
	}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	desc := planDesc{
		size: uint32(unsafe.Sizeof(planDesc{})), operation: s.operation, field: f.handle, flags: s.flags,
		length: uint64(s.length), batch: 1, pointCount: uint64(s.pointCount),
		input: view{order: uint32(s.input)}, output: view{order: uint32(s.output)},
	}
	if s.operation != opEvaluate || s.flags == planFromValues {
		desc.root.data, desc.root.bytes = pin(&pinner, []E{s.root})
	}
	l := f.library
	handle, err := l.createPlan(&desc)
	if err != nil {
		return nil, err
	}
	created := &plan{handle}
	runtime.AddCleanup(created, func(handle unsafe.Pointer) { l.destroy(l.planDestroy, handle) }, handle)
	if len(f.plans) == maxPlans {
		clear(f.plans)
	}
	f.plans[s] = created
	return created, nil
}

// execute takes a shift of one element, or none.
func (f *Field[E]) execute(s shape[E], input, output, points, shift []E) error {
	p, err := f.planFor(s)
	if err != nil {
		return err
	}
	defer runtime.KeepAlive(p)
	var pinner runtime.Pinner
	defer pinner.Unpin()
	args := executeArgs{size: uint32(unsafe.Sizeof(executeArgs{}))}
	args.input.data, args.input.bytes = pin(&pinner, input)
	args.output.data, args.output.bytes = pin(&pinner, output)
	args.points.data, args.points.bytes = pin(&pinner, points)
	args.shift.data, args.shift.bytes = pin(&pinner, shift)
	return f.library.call(f.library.execute, p.handle, unsafe.Pointer(&args))
}

func (f *Field[E]) evaluate(s shape[E], input, points, shift []E) ([]E, error) {
	s.operation, s.length, s.pointCount = opEvaluate, len(input), len(points)
	results := make([]E, len(points))
	if err := f.execute(s, input, results, points, shift); err != nil {
		return nil, err
	}
	return results, nil
}

// Evaluate returns a polynomial's value at each point, as polynomial.Polynomial.Eval does for one.
func (f *Field[E]) Evaluate(coefficients, points []E) ([]E, error) {
	return f.evaluate(shape[E]{}, coefficients, points, nil)
}
