//! A circuit for Groth16.

use ark_ff::PrimeField;
use ark_relations::gr1cs::{ConstraintSynthesizer, ConstraintSystem, ConstraintSystemRef, Matrix};
use ark_relations::gr1cs::{R1CS_PREDICATE_LABEL, SynthesisError, Variable};
use ark_relations::lc;

/// Knowledge of a start from which the steps `x -> x (x + i)`, for `i` from 1, reach a public end.
#[derive(Clone, Copy)]
pub struct Chain<F> {
    start: F,
    steps: u64,
}

/// The arguments of a witness map.
pub struct Synthesized<F> {
    /// A, B and C.
    pub matrices: Vec<Matrix<F>>,
    /// The public variables, including the constant 1.
    pub inputs: usize,
    /// The rows of each matrix.
    pub constraints: usize,
    /// The public variables, then the private ones.
    pub assignment: Vec<F>,
}

impl<F: PrimeField> Chain<F> {
    /// A chain whose constraints and two inputs take this many rows of the domain.
    pub fn with_rows(rows: usize) -> Self {
        Self { start: F::from(7u64), steps: rows as u64 - 2 }
    }

    /// The public input.
    pub fn end(&self) -> F {
        (1..=self.steps).fold(self.start, |value, step| value * (value + F::from(step)))
    }

    /// The circuit's matrices and assignment.
    pub fn synthesize(self) -> Result<Synthesized<F>, SynthesisError> {
        let system = ConstraintSystem::new_ref();
        self.generate_constraints(system.clone())?;
        system.finalize();
        Ok(Synthesized {
            matrices: system.to_matrices()?.remove(R1CS_PREDICATE_LABEL).ok_or(SynthesisError::PredicateNotFound)?,
            inputs: system.num_instance_variables(),
            constraints: system.num_constraints(),
            assignment: [system.instance_assignment()?, system.witness_assignment()?].concat(),
        })
    }
}

impl<F: PrimeField> ConstraintSynthesizer<F> for Chain<F> {
    fn generate_constraints(self, system: ConstraintSystemRef<F>) -> Result<(), SynthesisError> {
        let mut value = self.start;
        let mut variable = system.new_witness_variable(|| Ok(value))?;
        for step in 1..=self.steps {
            let addend = F::from(step);
            value *= value + addend;
            let next = if step == self.steps {
                system.new_input_variable(|| Ok(value))?
            } else {
                system.new_witness_variable(|| Ok(value))?
            };
            let sum = || lc!() + (addend, Variable::One) + variable;
            system.enforce_r1cs_constraint(|| variable.into(), sum, || next.into())?;
            variable = next;
        }
        Ok(())
    }
}
