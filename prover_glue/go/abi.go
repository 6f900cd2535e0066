package zkpoly

import "unsafe"

// The parts of zkpoly.h that this package uses. A test compiles every offset and constant against the header.

const (
	apiVersion         = 1
	maxElementBytes    = 96
	backendCUDA        = 2
	contextEnvironment = 2
	formMontgomery     = 1
	opNTT              = 1
	opINTT             = 2
	opEvaluate         = 4
	planFromValues     = 1
)

type errorMessage struct {
	message [512]byte
}

type scalar struct {
	data  unsafe.Pointer
	bytes uint64
}

type contextDesc struct {
	size, flags, backend, threads uint32
	devices                       unsafe.Pointer
	deviceCount, memoryBudget     uint64
}

type contextInfo struct {
	size, backend, threads                    uint32
	device                                    int32
	tableBytes, cpuExecutions, cudaExecutions uint64
	description                               [128]byte
	reason                                    [512]byte
	peakStagingBytes                          uint64
}

type fieldDesc struct {
	size, form        uint32
	name              unsafe.Pointer
	modulus           scalar
	degree            uint64
	polynomial, table scalar
}

type fieldInfo struct {
	size, form, bits, elementBytes, twoAdicity, degree uint32
	name                                               [32]byte
	modulus, one, generator                            [maxElementBytes]byte
}

type buffer struct {
	data            unsafe.Pointer
	bytes           uint64
	space, reserved uint32
}

type view struct {
	layout, order uint32
	stride        uint64
}

type planDesc struct {
	size, operation                 uint32
	field                           unsafe.Pointer
	flags, length, batch            uint64
	input, output, coefficients     view
	root                            scalar
	inputLength, blowup, pointCount uint64
	pairs                           unsafe.Pointer
	pairCount                       uint64
	inputStart, outputStart         scalar
}

type executeArgs struct {
	size, flags                                                             uint32
	stream                                                                  unsafe.Pointer
	input, output, workspace, second, third, coefficients, points, openings buffer
	shift, factor, point, challenge                                         scalar
}

// api is the table, up to the last function called here.
type api struct {
	size, version                                                          uint32
	release, statusName, deviceCount, deviceInfo                           unsafe.Pointer
	contextCreate, contextInfo, contextTrim, contextDestroy                unsafe.Pointer
	fieldName, fieldCreate, fieldInfo, fieldRoot, fieldDestroy             unsafe.Pointer
	streamCreate, streamWrap, streamSynchronize, streamWait, streamDestroy unsafe.Pointer
	eventCreate, eventRecord, eventSynchronize, eventElapsed, eventDestroy unsafe.Pointer
	memoryAllocate, memoryCopy, memoryFree                                 unsafe.Pointer
	planCreate, planInfo, planDestroy, execute                             unsafe.Pointer
}
