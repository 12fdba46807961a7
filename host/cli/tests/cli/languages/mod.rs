//! Operators in each language, built by `rillgate build` with the real compilers.

mod cases;
mod commands;
mod conformance;
mod examples;
pub(crate) mod toolchain;
mod workflow;

/// Each check as one test per language.
macro_rules! in_each_language {
    ($($language:ident),*) => {$(
        mod $language {
            const LANGUAGE: &str = stringify!($language);

            #[test]
            fn passes_the_conformance_cases() {
                super::conformance::pass_the_cases(LANGUAGE);
            }

            #[test]
            fn is_exact_across_kills_and_rescales() {
                super::conformance::survive_kills(&[LANGUAGE; 4]);
            }

            #[test]
            fn neither_traps_nor_outgrows_its_memory_in_a_long_run() {
                super::conformance::soak(LANGUAGE);
            }

            #[test]
            fn starts_builds_tests_and_runs_outside_the_checkout() {
                super::workflow::from_nothing(LANGUAGE);
            }
        }
    )*};
}

in_each_language!(rust, python, js, go, c);

#[test]
fn state_is_kept_when_the_operator_changes_its_language() {
    conformance::survive_kills(&["python", "rust", "js", "go", "c", "python"]);
}
