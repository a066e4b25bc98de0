//! The counts that `shadercache run` reports.
#![allow(unsafe_code)]

use memmap2::MmapRaw;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Something that a program under `run` did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// The driver got a value.
    Hit,
    /// It asked for one in vain.
    Miss,
    /// It gave one, which was stored.
    Stored,
    /// It gave one, which could not be stored.
    Dropped,
    /// It gave one that is too large for it to take back.
    TooLarge,
    /// The callbacks were installed on a display, or the Vulkan layer took on a device.
    Installed,
    /// A display lacks the extension.
    NoExtension,
    /// A display would not take the callbacks.
    Refused,
    /// A GLX driver was loaded.
    Glx,
    /// A Vulkan driver was loaded.
    Vulkan,
    /// A driver has shadercache as its own cache.
    Backend,
    /// The driver was left its own cache, for [`Aside::Precompiled`](crate::Aside).
    AsideForPrecompiled,
    /// The same, for large values.
    AsideForLargeValues,
    /// The same, for a small store.
    AsideForSmallStore,
    /// The same, for a store that cannot be written.
    AsideForUnwritable,
    /// A Vulkan driver lacks `VK_KHR_pipeline_binary`.
    NoPipelineBinary,
    /// A Vulkan driver prefers its own cache, which stays on.
    PrefersOwnCache,
    /// The program has enabled that extension for itself.
    OwnBinaries,
    /// One of the program's own pipeline caches had a pipeline.
    InProgramsCache,
    /// The program's store is off.
    StoreOff,
}

impl Event {
    /// The events that explain why nothing was cached, the most telling first.
    #[rustfmt::skip]
    pub const REASONS: [(Event, &str); 15] = [
        (Event::AsideForLargeValues, "the driver keeps its own, as this program has shaders over EGL's 64 KiB limit"),
        (Event::AsideForPrecompiled, "the driver keeps its own, which has precompiled shaders such as Steam's"),
        (Event::AsideForSmallStore, "the driver keeps its own, as the cap is too small (see `shadercache limit`)"),
        (Event::AsideForUnwritable, "the driver keeps its own, as the store cannot be written"),
        (Event::InProgramsCache, "the program's own pipeline cache had every pipeline"),
        (Event::OwnBinaries, "the program keeps its own pipeline binaries"),
        (Event::PrefersOwnCache, "the driver prefers to keep its own"),
        (Event::NoPipelineBinary, "the Vulkan driver lacks VK_KHR_pipeline_binary, and keeps its own"),
        (Event::StoreOff, "it is off in the program's environment"),
        (Event::Installed, "the driver asked for nothing: no shader was built, or its own caching is turned off"),
        (Event::Backend, "the driver has shadercache built in, and asked for nothing"),
        (Event::Refused, "the program has its own EGL blob cache"),
        (Event::NoExtension, "the EGL driver lacks EGL_ANDROID_blob_cache"),
        (Event::Glx, "the program uses GLX, which has no cache callbacks. To switch it to EGL, set \
            SDL_VIDEO_X11_FORCE_EGL=1 (SDL 2), SDL_VIDEO_FORCE_EGL=1 (SDL 3) or QT_XCB_GL_INTEGRATION=xcb_egl (Qt)"),
        (Event::Vulkan, "the program made no Vulkan device, or kept the layer from loading"),
    ];
}

/// With room for the events of later releases.
const BYTES: usize = 64 * size_of::<u64>();

/// Counts in a file that every process of a run maps, so that they outlive a crash or a kill.
pub struct RunCounts(MmapRaw);

impl RunCounts {
    /// The environment variable that names the file.
    pub const VARIABLE: &str = "SHADERCACHE_RUN_TALLY";

    /// Starts at zero. The zeros are written out, so that counting needs no more disk space.
    pub fn create(path: &Path) -> io::Result<Self> {
        fs::write(path, [0; BYTES])?;
        Self::open(path)
    }

    /// Counts one, if this process is under `run`. The first call opens the file.
    pub fn count_in_run(event: Event) {
        static OF_RUN: LazyLock<Option<RunCounts>> = LazyLock::new(|| {
            // A set-id process must not write where its environment says.
            let is_set_id = crate::is_set_id();
            RunCounts::open(std::env::var_os(RunCounts::VARIABLE).filter(|_| !is_set_id)?.as_ref()).ok()
        });
        if let Some(run_counts) = &*OF_RUN {
            run_counts.counter(event).fetch_add(1, Relaxed);
        }
    }

    fn open(path: &Path) -> io::Result<Self> {
        let map = MmapRaw::map_raw(&File::options().read(true).write(true).open(path)?)?;
        if map.len() == BYTES { Ok(Self(map)) } else { Err(io::ErrorKind::InvalidData.into()) }
    }

    /// How many there have been.
    pub fn count(&self, event: Event) -> u64 {
        self.counter(event).load(Relaxed)
    }

    fn counter(&self, event: Event) -> &AtomicU64 {
        // SAFETY: the map starts on a page, has a word for each event, and is used only through atomics.
        unsafe { &*self.0.as_ptr().cast::<AtomicU64>().add(event as usize) }
    }
}
