//! The choice of an instruction set at run time.

use std::sync::LazyLock;

use super::aligned::CACHE_LINE;
use super::backend::Simd;
use super::lanes::MOST_LANES;
use super::plain::Plain;
use crate::invalid_parameter;
use crate::messages::error::Result;
use crate::messages::notice::Notice;

/// The environment variable that picks an instruction set.
const VARIABLE: &str = "SCH_SIMD";
const NAMES: [&str; 4] = ["avx512", "avx2", "neon", "portable"];

/// A build with this variable lets any processor test the code for the width of AVX-512.
const PORTABLE_LANES: usize =
    if option_env!("SCH_WIDE_PORTABLE").is_some() { MOST_LANES } else { 2 };

/// Code that is compiled once for each instruction set.
pub trait Routine {
    /// What it returns.
    type Output;
    /// The code. Mark it `#[inline(always)]`.
    fn run<S: Simd>(self, simd: S) -> Self::Output;
}

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug)]
pub enum Isa {
    /// Plain arrays.
    Portable,
    /// NEON.
    #[cfg(target_arch = "aarch64")]
    Neon(pulp::aarch64::Neon),
    /// AVX2 with fused multiply-add.
    #[cfg(target_arch = "x86_64")]
    Avx2(pulp::x86::V3),
    /// AVX-512 F, BW, DQ and VL.
    #[cfg(target_arch = "x86_64")]
    Avx512(super::avx512::Avx512),
}

impl Isa {
    /// The one that `SCH_SIMD` names, or else the best.
    #[inline]
    pub fn detect() -> Self {
        static CHOSEN: LazyLock<Isa> = LazyLock::new(|| choose(&Isa::all(), &requested()));
        *CHOSEN
    }

    /// A warning, if `SCH_SIMD` names an instruction set that this processor lacks.
    ///
    /// # Errors
    /// If it names none at all.
    pub fn check_request() -> Result<Option<Notice>> {
        check(Self::detect(), &requested())
    }

    /// All that this processor has, from the slowest to the fastest.
    pub fn all() -> Vec<Self> {
        let candidates = [
            Some(Self::Portable),
            #[cfg(target_arch = "aarch64")]
            pulp::aarch64::Neon::try_new().map(Self::Neon),
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V3::try_new().map(Self::Avx2),
            #[cfg(target_arch = "x86_64")]
            super::avx512::Avx512::try_new().map(Self::Avx512),
        ];
        candidates.into_iter().flatten().collect()
    }

    /// Its name in `SCH_SIMD`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Portable => "portable",
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => "neon",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "avx512",
        }
    }

    /// How many `f64` its routines work on at once.
    #[inline]
    pub fn lanes(self) -> usize {
        match self {
            Self::Portable => PORTABLE_LANES,
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => 4,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => 4,
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => MOST_LANES,
        }
    }

    /// This one or, if it has as many lanes as are needed, AVX2 in place of AVX-512. Processors run
    /// more of the narrower instructions at a time.
    #[inline]
    #[must_use]
    pub fn narrowed_to(self, lanes: usize) -> Self {
        match (self, lanes) {
            #[cfg(target_arch = "x86_64")]
            (Self::Avx512(_), ..=4) => pulp::x86::V3::try_new().map_or(self, Self::Avx2),
            _ => self,
        }
    }

    /// Hints that these items will be needed soon. The processor foresees the rest of a long run by itself.
    #[inline(always)]
    pub fn prefetch<T>(self, items: &[T]) {
        const MOST_VALUES: usize = 64 * CACHE_LINE;
        let values = size_of_val(items).div_ceil(size_of::<f64>()).min(MOST_VALUES);
        for place in (0..values).step_by(CACHE_LINE) {
            let address = items.as_ptr().cast::<f64>().wrapping_add(place);
            match self {
                Self::Portable => Plain::<PORTABLE_LANES>.prefetch(address),
                #[cfg(target_arch = "aarch64")]
                Self::Neon(_) => {}
                #[cfg(target_arch = "x86_64")]
                Self::Avx2(simd) => simd.prefetch(address),
                #[cfg(target_arch = "x86_64")]
                Self::Avx512(simd) => simd.prefetch(address),
            }
        }
    }

    /// Runs the routine with these instructions.
    #[inline]
    pub fn run<R: Routine>(self, routine: R) -> R::Output {
        match self {
            Self::Portable => run_on(Plain::<PORTABLE_LANES>, routine),
            #[cfg(target_arch = "aarch64")]
            Self::Neon(simd) => run_on(super::several::Several::<_, 2>(simd), routine),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(simd) => run_on(simd, routine),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(simd) => run_on(simd, routine),
        }
    }

    /// Runs plain code, whose loops the compiler may then turn into these instructions. The results are
    /// the same for all. Mark the closure `#[inline(always)]`.
    #[inline]
    pub fn apart<T>(self, code: impl FnOnce() -> T) -> T {
        struct Code<F>(F);

        impl<T, F: FnOnce() -> T> Routine for Code<F> {
            type Output = T;

            #[inline(always)]
            fn run<S: Simd>(self, _: S) -> T {
                (self.0)()
            }
        }

        self.run(Code(code))
    }
}

#[inline]
fn run_on<S: Simd, R: Routine>(simd: S, routine: R) -> R::Output {
    simd.apart(
        #[inline(always)]
        move || routine.run(simd),
    )
}

/// The value of `SCH_SIMD`, which is empty if it is not set.
fn requested() -> String {
    std::env::var_os(VARIABLE).unwrap_or_default().to_string_lossy().trim().to_lowercase()
}

fn choose(available: &[Isa], request: &str) -> Isa {
    let named = available.iter().find(|isa| isa.name() == request);
    named.or(available.last()).copied().unwrap_or(Isa::Portable)
}

fn check(chosen: Isa, request: &str) -> Result<Option<Notice>> {
    let name = chosen.name();
    if request.is_empty() || request == name {
        Ok(None)
    } else if NAMES.contains(&request) {
        let cause = format!("{VARIABLE} asks for {request}, which this processor lacks");
        Ok(Some(Notice::warning(format!("{cause}, so {name} is used"))))
    } else {
        Err(invalid_parameter!("{VARIABLE} is {request:?}, which is no instruction set")
            .or(format!("unset it, or use one of {}", NAMES.join(", "))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_picks_what_is_available_and_anything_else_is_reported() {
        let all = Isa::all();
        let best = all[all.len() - 1];
        for isa in &all {
            assert_eq!(choose(&all, isa.name()).name(), isa.name());
            assert_eq!(check(*isa, isa.name()).unwrap(), None);
        }
        let lacking = if cfg!(target_arch = "aarch64") { "avx2" } else { "neon" };
        for request in ["", lacking, "sse9"] {
            assert_eq!(choose(&all, request).name(), best.name());
        }
        assert_eq!(check(best, "").unwrap(), None);
        assert!(check(best, lacking).unwrap().is_some());
        assert!(check(best, "sse9").unwrap_err().to_string().contains("avx512, avx2, neon"));
    }
}
