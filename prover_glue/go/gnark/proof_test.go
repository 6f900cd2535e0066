//go:build patched

package gnark

import (
	"math/big"
	"testing"

	"github.com/consensys/gnark-crypto/ecc"
	"github.com/consensys/gnark-crypto/ecc/bn254/fr"
	"github.com/consensys/gnark-crypto/ecc/bn254/kzg"
	groth16 "github.com/consensys/gnark/backend/groth16/bn254"
	plonk "github.com/consensys/gnark/backend/plonk/bn254"
	"github.com/consensys/gnark/backend/witness"
	cs "github.com/consensys/gnark/constraint/bn254"
	"github.com/consensys/gnark/frontend"
	"github.com/consensys/gnark/frontend/cs/r1cs"
	"github.com/consensys/gnark/frontend/cs/scs"
	"github.com/stretchr/testify/require"
)

const rounds = 100

// chain says that End is Start after some rounds of x -> x^2 + 1.
type chain struct {
	Start frontend.Variable
	End   frontend.Variable `gnark:",public"`
}

func (c *chain) Define(api frontend.API) error {
	x := c.Start
	for range rounds {
		x = api.Add(api.Mul(x, x), 1)
	}
	api.AssertIsEqual(x, c.End)
	return nil
}

func chainWitness(t *testing.T) (witness.Witness, fr.Vector) {
	x, one := fr.NewElement(3), fr.One()
	for range rounds {
		x.Square(&x).Add(&x, &one)
	}
	full, err := frontend.NewWitness(&chain{Start: 3, End: x}, fr.Modulus())
	require.NoError(t, err)
	return full, fr.Vector{x}
}

func TestGroth16ThroughPatchedDomain(t *testing.T) {
	compiled, err := frontend.Compile(fr.Modulus(), r1cs.NewBuilder, &chain{})
	require.NoError(t, err)
	system := compiled.(*cs.R1CS)
	var provingKey groth16.ProvingKey
	var verifyingKey groth16.VerifyingKey
	require.NoError(t, groth16.Setup(system, &provingKey, &verifyingKey))
	full, public := chainWitness(t)

	before := executions(t)
	proof, err := groth16.Prove(system, &provingKey, full)
	require.NoError(t, err)
	require.Equal(t, before+7, executions(t))
	require.NoError(t, groth16.Verify(proof, &verifyingKey, public))

	proof.Krs.Double(&proof.Krs)
	require.Error(t, groth16.Verify(proof, &verifyingKey, public), "a tampered proof")

	// Still of the right order, so only the verifier can notice.
	provingKey.Domain.Generator = provingKey.Domain.GeneratorInv
	proof, err = groth16.Prove(system, &provingKey, full)
	require.NoError(t, err)
	require.Error(t, groth16.Verify(proof, &verifyingKey, public), "a proof made with the wrong root")
}

func TestPlonkThroughPatchedDomain(t *testing.T) {
	compiled, err := frontend.Compile(fr.Modulus(), scs.NewBuilder, &chain{})
	require.NoError(t, err)
	system := compiled.(*cs.SparseR1CS)
	size := ecc.NextPowerOfTwo(uint64(system.GetNbConstraints() + system.GetNbPublicVariables()))
	canonical, err := kzg.NewSRS(size+3, big.NewInt(42))
	require.NoError(t, err)
	lagrange := *canonical
	lagrange.Pk.G1, err = kzg.ToLagrangeG1(canonical.Pk.G1[:size])
	require.NoError(t, err)
	provingKey, verifyingKey, err := plonk.Setup(system, *canonical, lagrange)
	require.NoError(t, err)
	full, public := chainWitness(t)

	before := executions(t)
	proof, err := plonk.Prove(system, provingKey, full)
	require.NoError(t, err)
	require.Greater(t, executions(t), before)
	require.NoError(t, plonk.Verify(proof, verifyingKey, public))

	proof.H[0].Double(&proof.H[0])
	require.Error(t, plonk.Verify(proof, verifyingKey, public), "a tampered proof")
}
