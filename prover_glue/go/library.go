package zkpoly

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

// In one call, because dlerror belongs to a thread and a goroutine may move between calls.
static const void *open_api(const char *path, uint32_t version, char *reason, size_t reason_bytes) {
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  void *get_api = library ? dlsym(library, "zkpoly_get_api") : NULL;
  if (!get_api) {
    snprintf(reason, reason_bytes, "%s", dlerror());
    return NULL;
  }
  snprintf(reason, reason_bytes, "%s is older than API version %u", path, version);
  return ((const void *(*)(uint32_t))get_api)(version);
}

static const char *call_name(void *function, int32_t status) { return ((const char *(*)(int32_t))function)(status); }
static void call_destroy(void *function, void *object) { ((void (*)(void *))function)(object); }
static int32_t call2(void *function, void *first, void *second, void *error) {
  return ((int32_t (*)(void *, void *, void *))function)(first, second, error);
}
static int32_t call3(void *function, void *first, void *second, void *third, void *error) {
  return ((int32_t (*)(void *, void *, void *, void *))function)(first, second, third, error);
}
*/
import "C"

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"sync"
	"unsafe"
)

// Error is a call that the library refused or failed.
type Error struct {
	Status  string // the name of its zkpoly_status
	Message string
}

func (e *Error) Error() string { return "zkpoly: " + e.Status + ": " + e.Message }

// library is the plugin and the one context that the process shares.
type library struct {
	*api
	context unsafe.Pointer
}

var loadLibrary = sync.OnceValues(func() (*library, error) {
	return openLibrary(cmp.Or(os.Getenv("ZKPOLY_LIBRARY"), "libzkpoly.so"))
})

func openLibrary(path string) (*library, error) {
	name := C.CString(path)
	defer C.free(unsafe.Pointer(name))
	var reason [1024]byte
	table := C.open_api(name, apiVersion, (*C.char)(unsafe.Pointer(&reason)), C.size_t(len(reason)))
	if table == nil {
		return nil, fmt.Errorf("cannot load the zkpoly library: %s. "+
			"Install it with `./dev bazel run //:install -- PREFIX` in a zkpoly checkout, then set "+
			"ZKPOLY_LIBRARY=PREFIX/lib/libzkpoly.so or add PREFIX/lib to LD_LIBRARY_PATH", text(reason[:]))
	}
	l := &library{api: (*api)(table)}
	var context unsafe.Pointer
	desc := contextDesc{size: uint32(unsafe.Sizeof(contextDesc{})), flags: contextEnvironment}
	if err := l.call(l.contextCreate, unsafe.Pointer(&desc), unsafe.Pointer(&context)); err != nil {
		return nil, err
	}
	l.context = context
	return l, nil
}

func text(terminated []byte) string {
	before, _, _ := bytes.Cut(terminated, []byte{0})
	return string(before)
}

func (l *library) failure(status C.int32_t, message *errorMessage) error {
	if status == 0 {
		return nil
	}
	return &Error{C.GoString(C.call_name(l.statusName, status)), text(message.message[:])}
}

// call runs a function of the table that takes two pointers and an error.
func (l *library) call(function, first, second unsafe.Pointer) error {
	var message errorMessage
	return l.failure(C.call2(function, first, second, unsafe.Pointer(&message)), &message)
}

func (l *library) createPlan(desc *planDesc) (unsafe.Pointer, error) {
	var message errorMessage
	var plan unsafe.Pointer
	status := C.call3(l.planCreate, l.context, unsafe.Pointer(desc), unsafe.Pointer(&plan), unsafe.Pointer(&message))
	return plan, l.failure(status, &message)
}

func (l *library) destroy(function, object unsafe.Pointer) { C.call_destroy(function, object) }

// Info says where work runs, and how many operations have run there.
type Info struct {
	Backend        string // "cpu" or "cuda"
	Description    string // the GPU's name, or the CPU's instruction set
	Reason         string // why no GPU is used
	CPUExecutions  uint64
	CUDAExecutions uint64
}

// ReadInfo describes the context that the process shares.
func ReadInfo() (Info, error) {
	l, err := loadLibrary()
	if err != nil {
		return Info{}, err
	}
	found := contextInfo{size: uint32(unsafe.Sizeof(contextInfo{}))}
	if err := l.call(l.contextInfo, l.context, unsafe.Pointer(&found)); err != nil {
		return Info{}, err
	}
	info := Info{"cpu", text(found.description[:]), text(found.reason[:]), found.cpuExecutions, found.cudaExecutions}
	if found.backend == backendCUDA {
		info.Backend = "cuda"
	}
	return info, nil
}
