package zkpoly

import (
	"fmt"
	"os/exec"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

func TestLayoutIsTheHeaders(t *testing.T) {
	var source strings.Builder
	source.WriteString("#include <stddef.h>\n#include <zkpoly.h>\n")
	require := func(expression string, value any) {
		fmt.Fprintf(&source, "_Static_assert(%s == %d, \"\");\n", expression, value)
	}
	capital := regexp.MustCompile("[A-Z]")
	for name, value := range map[string]any{
		"error": errorMessage{}, "scalar": scalar{}, "context_desc": contextDesc{}, "context_info": contextInfo{},
		"field_desc": fieldDesc{}, "field_info": fieldInfo{}, "buffer": buffer{}, "view": view{},
		"plan_desc": planDesc{}, "execute_args": executeArgs{}, "api": api{},
	} {
		layout := reflect.TypeOf(value)
		for _, field := range reflect.VisibleFields(layout) {
			member := strings.ToLower(capital.ReplaceAllString(field.Name, "_$0"))
			require(fmt.Sprintf("offsetof(zkpoly_%s, %s)", name, member), field.Offset)
			require(fmt.Sprintf("sizeof(((zkpoly_%s *)0)->%s)", name, member), field.Type.Size())
		}
		if name != "api" {
			require(fmt.Sprintf("sizeof(zkpoly_%s)", name), layout.Size())
		}
	}
	for name, value := range map[string]any{
		"API_VERSION": apiVersion, "BACKEND_CUDA": backendCUDA, "CONTEXT_ENVIRONMENT": contextEnvironment,
		"FORM_MONTGOMERY": formMontgomery, "OP_NTT": opNTT, "OP_INTT": opINTT, "OP_EVALUATE": opEvaluate,
		"PLAN_FROM_VALUES": planFromValues, "ORDER_NATURAL": Natural, "ORDER_REVERSED": BitReversed,
	} {
		require("ZKPOLY_"+name, value)
	}
	compiler := exec.Command("gcc", "-fsyntax-only", "-I../../plugin", "-xc", "-")
	compiler.Stdin = strings.NewReader(source.String())
	if output, err := compiler.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestMissingLibrarySaysHowToInstall(t *testing.T) {
	for _, path := range []string{t.TempDir() + "/absent.so", "libm.so.6"} {
		_, err := openLibrary(path)
		if err == nil || !strings.Contains(err.Error(), path) || !strings.Contains(err.Error(), "//:install") {
			t.Errorf("opening %s gave: %v", path, err)
		}
	}
}
