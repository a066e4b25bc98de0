//! Which application this process is.

use super::sources::{Options, Origin, Setting, variable};
use once_cell::race::OnceBox;
use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

const FLATPAK_ID: &str = "FLATPAK_ID";

/// Executables that run other programs, by name without a version. Wine and Godot have more forms of name.
#[rustfmt::skip]
const RUNTIMES: [&str; 29] = [
    "box", "bun", "dart", "deno", "dotnet", "electron", "fexinterpreter", "godot", "guile", "hl", "java", "javaw",
    "julia", "love", "lovr", "lua", "luajit", "mono", "mono-sgen", "node", "nodejs", "nw", "perl", "php", "pypy",
    "python", "pythonw", "racket", "ruby",
];

pub(super) fn label(options: &Options) -> Setting<String> {
    // Steam gives the id 0 to everything that is not one of its games.
    let steam = || variable("SteamAppId").filter(|id| id.value != "0");
    let text = |name: &OsStr| name.to_string_lossy().into_owned();
    let named = || Some(variable("SHADERCACHE_APP").or_else(steam)?.map(|name| text(&name)));
    Setting::argument(&options.app).or_else(named).unwrap_or_else(|| {
        let executable = executable();
        if is_runtime(&executable) {
            return Setting::new(label_under_runtime(&executable), Origin::Default);
        }
        let own_name = || Setting::new(text(executable.file_name().unwrap_or_default()), Origin::Default);
        variable(FLATPAK_ID).map_or_else(own_name, |id| id.map(|id| text(&id)))
    })
}

/// This program's file, if another program could have come by the same `label`.
pub(crate) fn file_behind(label: &Setting<String>) -> Option<PathBuf> {
    // A launcher in a Flatpak passes its id on to all of its games.
    let is_guessed = matches!(label.origin, Origin::Default | Origin::Variable(FLATPAK_ID));
    is_guessed.then(executable).filter(|file| !is_runtime(file)).map(outside_app_image)
}

fn executable() -> PathBuf {
    let file = env::current_exe().unwrap_or_default();
    let name = file.file_name().and_then(OsStr::to_str).unwrap_or_default();
    if ["ld-linux", "ld-musl", "ld-2.", "ld.so"].iter().any(|loader| name.starts_with(loader)) {
        // The dynamic loader was run by name, and has taken its own arguments away.
        static LOADED: OnceBox<PathBuf> = OnceBox::new();
        return LOADED.get_or_init(|| Box::new(locate(env::args_os().next().unwrap_or_default().as_ref()))).clone();
    }
    // Linux adds this once an update has replaced the file.
    name.strip_suffix(" (deleted)").map(|name| file.with_file_name(name)).unwrap_or(file)
}

fn is_runtime(executable: &Path) -> bool {
    let name = executable.file_name().and_then(OsStr::to_str).unwrap_or_default().to_ascii_lowercase();
    let name = name.strip_suffix(".exe").unwrap_or(&name);
    let (word, version) = name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(name.len()));
    let is_version = version.bytes().all(|byte| byte.is_ascii_digit() || b".-dmtu".contains(&byte));
    matches!(word, "wine" | "wine-preloader")
        || word == "godot_v"
        || is_version && RUNTIMES.contains(&word.trim_end_matches('-'))
}

/// Such as `main.py-3fa9c2d1e07b`: a name for people, and a hash of all that tells the program from others.
fn label_under_runtime(runtime: &Path) -> String {
    // The program may change its folder or its arguments between two opens.
    static LABEL: OnceBox<String> = OnceBox::new();
    let label = LABEL.get_or_init(|| {
        let arguments: Vec<_> = env::args_os().map(|argument| argument.to_string_lossy().into_owned()).collect();
        let runtime = runtime.file_name().unwrap_or_default().to_string_lossy();
        let words = if runtime.starts_with("wine") { windows_program(&arguments) } else { program_words(&arguments) };
        let places =
            if words.is_empty() { vec![locate("".as_ref())] } else { words.iter().map(|word| place(word)).collect() };
        let sandbox = ["WINEPREFIX", FLATPAK_ID].map(|name| env::var_os(name).unwrap_or_default().into());
        let mut hash = blake3::Hasher::new();
        for path in places.iter().chain(&sandbox) {
            hash.update(path.as_os_str().as_encoded_bytes()).update(&[0]);
        }
        let name = words.last().and_then(|word| word.rsplit(['/', '\\']).next());
        let name = name.filter(|name| (1..=64).contains(&name.len()) && name.contains(char::is_alphanumeric));
        Box::new(format!("{}-{}", name.unwrap_or(&runtime), &hash.finalize().to_hex()[..12]))
    });
    label.clone()
}

/// Wine moves the Windows program's name to the front, so it may be any argument.
fn windows_program(arguments: &[String]) -> Vec<&str> {
    let program = arguments.iter().find(|argument| argument.to_ascii_lowercase().ends_with(".exe"));
    program.map_or_else(|| arguments.iter().map(String::as_str).collect(), |program| vec![program.as_str()])
}

/// The arguments that name the program: a script, a jar, a module or a class. What follows an unknown option may be
/// its value or the program, so the next word counts as well. That can split a program in two, but never joins two.
fn program_words(arguments: &[String]) -> Vec<&str> {
    let mut words = Vec::new();
    let mut before = "";
    for argument in arguments.iter().skip(1).map(String::as_str) {
        let option = std::mem::take(&mut before);
        match option {
            // These change with every update.
            "-cp" | "-classpath" | "--class-path" | "--module-path" => {}
            _ if argument.starts_with('-') => before = argument,
            "-jar" | "-m" | "--module" | "-c" | "-e" | "--path" | "--main-pack" => {
                return [words, vec![argument]].concat();
            }
            _ => {
                words.push(argument);
                let has_its_value = option.contains('=')
                    || option.len() > 2 && ["-X", "-D"].iter().any(|java| option.starts_with(java));
                let takes_none = ["", "--", "-u", "-O", "-OO", "-B", "-E", "-s", "-ea", "-server"].contains(&option);
                // `dotnet exec`, `deno run` and Java's files of arguments come before the program.
                let leads_on = ["exec", "run"].contains(&argument) || argument.starts_with('@');
                if (has_its_value || takes_none) && !leads_on {
                    break;
                }
            }
        }
    }
    words
}

fn place(word: &str) -> PathBuf {
    let has_drive = word.get(1..3) == Some(":\\") && !Path::new(word).exists();
    if has_drive { word.to_lowercase().into() } else { outside_app_image(locate(word.as_ref())) }
}

/// What is no file, such as a class, is placed in the folder where the program was started.
fn locate(path: &Path) -> PathBuf {
    let here = env::current_dir().unwrap_or_default();
    // The program may have changed its folder already.
    let started_in = || env::var_os("PWD").map(|started| Path::new(&started).join(path).canonicalize());
    path.canonicalize().or_else(|error| started_in().unwrap_or(Err(error))).unwrap_or_else(|_| here.join(path))
}

/// An AppImage is mounted at a new place for each launch.
fn outside_app_image(path: PathBuf) -> PathBuf {
    let is_inside = variable("APPDIR").is_some_and(|mount| path.starts_with(mount.value));
    variable("APPIMAGE").filter(|_| is_inside).map_or(path, |image| image.value.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runtimes_are_known_in_every_version_and_games_with_like_names_are_not() {
        let runtimes = "python3 python3.13t Python.EXE java wine64-preloader wine-preloader lua5.4 luajit-2.1 box64 \
            Godot_v4.3-stable_linux.x86_64";
        assert_eq!(runtimes.split(' ').find(|name| !is_runtime(name.as_ref())), None);
        let games = "game winery pythonic love2play boxer hl2_linux javelin.x86_64";
        assert_eq!(games.split(' ').find(|name| is_runtime(name.as_ref())), None);
    }

    #[test]
    fn the_program_is_found_among_a_runtimes_arguments() {
        for (command, program) in [
            ("python3 game.py --level 2", "game.py"),
            ("python3 -u game.py save1", "game.py"),
            ("python3 -X utf8 game.py save1", "utf8 game.py"),
            ("python3 -m racer save1", "racer"),
            ("java -Xmx2G -jar racer.jar --token 81", "racer.jar"),
            ("java -Dlog=1 -cp a.jar:b.jar org.racer.Main --token 81", "org.racer.Main"),
            ("java @options org.racer.Main 81", "@options org.racer.Main"),
            ("node --require setup.js game.js 81", "setup.js game.js"),
            ("dotnet exec racer.dll 81", "exec racer.dll"),
            ("python3", ""),
        ] {
            let arguments: Vec<_> = command.split(' ').map(String::from).collect();
            assert_eq!(program_words(&arguments).join(" "), program);
        }
    }
}
