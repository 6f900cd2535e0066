package gnark

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"zkpoly"
)

// executions counts the plugin's operations, on the GPU alone if that was asked for.
func executions(t *testing.T) uint64 {
	info, err := zkpoly.ReadInfo()
	require.NoError(t, err)
	if os.Getenv("ZKPOLY_BACKEND") == "cuda" {
		return info.CUDAExecutions
	}
	return info.CPUExecutions + info.CUDAExecutions
}
