//! Memory that holds assembled code.

pub(in crate::backend::native) use platform::{can_run, load};

#[cfg(all(target_arch = "x86_64", unix))]
mod platform {
    use std::ffi::c_void;
    use std::io;
    use std::ptr::null_mut;

    use rustix::mm::{self, MapFlags, MprotectFlags, ProtFlags};

    use crate::backend::native::{Code, EntryPoint};

    /// Whether this CPU has the instructions, and their offsets of 32 bits reach all of a state of `size` bytes.
    pub fn can_run(size: usize) -> bool {
        let has_bmi = is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("bmi2");
        has_bmi && is_x86_feature_detected!("lzcnt") && i32::try_from(size).is_ok()
    }

    /// The address and the length of a mapping.
    struct Mapping(usize, usize);

    impl Drop for Mapping {
        fn drop(&mut self) {
            // SAFETY: it is this mapping's own, and the entry points into it are dropped with it.
            let _ = unsafe { mm::munmap(self.0 as *mut c_void, self.1) };
        }
    }

    /// `entries` are the offsets in `code` of functions that are [`EntryPoint`]s.
    pub(in crate::backend::native) fn load(code: &[u8], entries: &[usize]) -> io::Result<Code> {
        // SAFETY: the mapping is new and as long as `code`, and is never writable and executable at once.
        unsafe {
            let writable = ProtFlags::READ | ProtFlags::WRITE;
            let start = mm::mmap_anonymous(null_mut(), code.len(), writable, MapFlags::PRIVATE)?;
            let mapping = Mapping(start.expose_provenance(), code.len());
            start.cast::<u8>().copy_from_nonoverlapping(code.as_ptr(), code.len());
            mm::mprotect(start, code.len(), MprotectFlags::READ | MprotectFlags::EXEC)?;
            let entry = |&offset| std::mem::transmute::<*mut c_void, EntryPoint>(start.add(offset));
            Ok(Code { entries: entries.iter().map(entry).collect(), _owner: Box::new(mapping) })
        }
    }
}

#[cfg(not(all(target_arch = "x86_64", unix)))]
mod platform {
    pub fn can_run(_: usize) -> bool {
        false
    }

    pub(in crate::backend::native) fn load(
        _: &[u8],
        _: &[usize],
    ) -> std::io::Result<crate::backend::native::Code> {
        Err(std::io::ErrorKind::Unsupported.into())
    }
}
