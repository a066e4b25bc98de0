//! A process loads one driver, chosen by its environment. So each test runs again as a child.

use std::path::{Path, PathBuf};
use std::process::Command;

use shadercache_compilers::driver::{Profile, WORKER_ENVIRONMENT};
use shadercache_core::{Options, Store};

const ROLE: &str = "DRIVER_TEST_ROLE";
const FOLDER: &str = "DRIVER_TEST_FOLDER";

#[derive(Clone, Copy, Debug)]
pub enum Driver {
    System,
    Mesa26,
    /// Mesa 26's zink on lavapipe, which has bindless textures.
    Zink,
}

impl Driver {
    /// This test as a child, or `None` if the driver is not installed.
    pub fn child(self, role: &str, folder: &Path) -> Option<Command> {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args([std::thread::current().name().unwrap(), "--exact", "--nocapture"]);
        child.envs(WORKER_ENVIRONMENT).env(ROLE, role).env(FOLDER, folder).env("LIBGL_ALWAYS_SOFTWARE", "1");
        let mesa26 = std::env::var_os("MESA26").map(PathBuf::from);
        match (self, mesa26) {
            (Self::System, _) if Path::new("/usr/share/glvnd/egl_vendor.d/50_mesa.json").exists() => {}
            (Self::System, _) => return missing("Mesa (libegl1, libgl1-mesa-dri)"),
            (_, None) => return missing("Mesa 26, in the folder that MESA26 names"),
            (_, Some(root)) => {
                child.env("__EGL_VENDOR_LIBRARY_FILENAMES", root.join("share/glvnd/egl_vendor.d/50_mesa.json"));
                child.env("LD_LIBRARY_PATH", root.join("lib"));
                if let Self::Zink = self {
                    let manifest = format!("share/vulkan/icd.d/lvp_icd.{}.json", std::env::consts::ARCH);
                    child.env("GALLIUM_DRIVER", "zink").env("VK_ICD_FILENAMES", root.join(manifest));
                }
            }
        }
        Some(child)
    }
}

fn missing<T>(what: &str) -> Option<T> {
    shadercache_tests::skip(what);
    None
}

/// In a child, what its parent asked of it.
pub fn role() -> Option<String> {
    std::env::var(ROLE).ok()
}

/// In a child, the store that its parent chose.
pub fn store() -> Store {
    let dir = Some(Path::new(&std::env::var_os(FOLDER).unwrap()).join("cache"));
    Store::open(&Options { dir, packs: Some(Vec::new()), disabled: Some(false), ..Options::default() })
}

pub fn run(child: &mut Command) {
    let output = child.output().unwrap();
    let text = [output.stdout, output.stderr].concat();
    let text = String::from_utf8_lossy(&text);
    assert!(output.status.success() && text.contains("1 passed"), "{child:?}\n{text}");
}

/// Runs `test` once on each driver, with an empty store.
pub fn on(drivers: &[Driver], test: impl FnOnce()) {
    if role().is_some() {
        return test();
    }
    for driver in drivers {
        let folder = tempfile::tempdir().unwrap();
        driver.child(&format!("{driver:?}"), folder.path()).iter_mut().for_each(run);
    }
}

pub fn on_both(test: impl FnOnce()) {
    on(&[Driver::System, Driver::Mesa26], test);
}

/// conda-forge builds Mesa 26 without GL ES.
pub fn offers(profile: Profile) -> bool {
    profile != Profile::Es || role() == Some(format!("{:?}", Driver::System))
}
