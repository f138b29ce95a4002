//! Programs and their kernels.

mod compile;
mod image;
mod ir;
mod signature;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::image::Image;
use self::signature::Signature;
pub use self::signature::{Parameter, ParameterKind};
use super::Error;

/// OpenCL C, built for the cores.
#[derive(Clone, Debug)]
pub struct Program(Arc<Image>, Vec<PathBuf>);

impl Program {
    /// Compiles `source`, which is the text of the file `path`. That need not exist: it is the name in
    /// messages, and `#include` looks beside it.
    ///
    /// It runs `clang-14` and `ld.lld-14`, or the programs that `CYCLANE_CLANG` and `CYCLANE_LLD` name.
    ///
    /// # Errors
    ///
    /// A missing tool, errors in the source, and OpenCL C that is not supported.
    pub fn build(path: impl AsRef<Path>, source: &str) -> Result<Self, Error> {
        let (image, includes) = compile::compile(path.as_ref(), source)?;
        Ok(Self(Self::load(&image)?.0, includes))
    }

    /// The files that its source has included, if it was [built](Self::build).
    pub fn includes(&self) -> &[PathBuf] {
        &self.1
    }

    /// The program whose [`image`](Self::image) is `bytes`. This needs no compiler.
    pub fn load(bytes: &[u8]) -> Result<Self, Error> {
        let image = Image::parse(bytes).map_err(|error| Error::Image(error.to_string()))?;
        Ok(Self(Arc::new(image), Vec::new()))
    }

    /// The one kernel of an image that ships.
    pub(super) fn shipped(image: &[u8]) -> Kernel {
        Kernel { image: Self::load(image).expect("a shipped image is sound").0, index: 0 }
    }

    /// An ELF file of the kernels and the runtime that runs them.
    pub fn image(&self) -> &[u8] {
        &self.0.file
    }

    /// Its kernels, of which there is at least one.
    pub fn kernels(&self) -> impl Iterator<Item = Kernel> {
        (0..self.0.kernels.len()).map(|index| Kernel { image: self.0.clone(), index })
    }

    /// The kernel called `name`.
    pub fn kernel(&self, name: &str) -> Result<Kernel, Error> {
        self.kernels().find(|kernel| kernel.name() == name).ok_or_else(|| Error::NoKernel {
            name: name.to_owned(),
            known: self.kernels().map(|kernel| kernel.name().to_owned()).collect(),
        })
    }
}

/// A `kernel` function of a [`Program`].
#[derive(Clone, Debug)]
pub struct Kernel {
    pub(super) image: Arc<Image>,
    index: usize,
}

impl Kernel {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.signature().name
    }

    /// What it takes.
    pub fn parameters(&self) -> &[Parameter] {
        &self.signature().parameters
    }

    pub(super) fn signature(&self) -> &Signature {
        &self.image.kernels[self.index].0
    }

    /// The address of the function that calls it with the arguments of a launch.
    pub(super) fn entry(&self) -> u32 {
        self.image.kernels[self.index].1
    }
}
