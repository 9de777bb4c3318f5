//! A Postgres of Sightline's own, in the data folder. It has no TCP port: only a socket that its owner can reach.
//!
//! The caller holds the data folder's lock, so whatever is found running there was left by a crash.

use crate::programs::{postgres_folders, postgres_install_command};
use std::fs;
use std::hash::{Hash, Hasher};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

#[derive(Debug, thiserror::Error)]
pub enum ClusterError {
    #[error(
        "Postgres is not installed; install it ({}), or set SIGHTLINE_DATABASE_URL to one that is running",
        postgres_install_command()
    )]
    NotInstalled,
    #[error(
        "{folder} was made by Postgres {version}, which is not installed, and has been left untouched. Install that version, or name its programs' folder in \
         SIGHTLINE_POSTGRES_BIN. To move to the newer one afterwards: `sightline backup FILE`, `sightline stop`, move {folder} aside, \
         and `sightline restore FILE`"
    )]
    OtherVersion { folder: PathBuf, version: String },
    #[error("`{program}` failed:\n{output}")]
    Program { program: &'static str, output: String },
    #[error("{0}: {1}")]
    Io(PathBuf, std::io::Error),
}

pub struct Cluster {
    programs: PathBuf,
    folder: PathBuf,
    socket: PathBuf,
    runner: Runner,
}

/// Postgres refuses to run as root.
#[derive(Clone, Copy, PartialEq)]
enum Runner {
    Ourselves,
    /// In a user namespace, where root's files seem to be an ordinary user's.
    Namespace,
    /// Where namespaces are not allowed, as in many containers. It must be able to reach the data folder.
    Nobody,
}

pub(crate) const USER: &str = "sightline";
/// Left to itself, Postgres would keep a gigabyte of write-ahead log, which is more than most users' sessions take.
const SETTINGS: &str = "-c listen_addresses= -c port=5432 -c jit=off -c random_page_cost=1.5 \
    -c max_wal_size=48MB -c min_wal_size=32MB -c checkpoint_warning=0";
const NOBODY: u32 = 65534;
/// A socket's whole path may have 103 bytes on macOS.
const MAX_SOCKET_FOLDER: usize = 85;
const UNSHARE: [&str; 3] = ["--user", "--map-user=1000", "--map-group=1000"];

fn at(path: &Path) -> impl Fn(std::io::Error) -> ClusterError {
    move |error| ClusterError::Io(path.into(), error)
}

impl Runner {
    fn for_folder(folder: &Path) -> Self {
        let has_namespaces = || {
            Command::new("unshare")
                .args(UNSHARE)
                .arg("true")
                .stderr(Stdio::null())
                .status()
                .is_ok_and(|it| it.success())
        };
        match folder.metadata() {
            _ if !rustix::process::geteuid().is_root() => Self::Ourselves,
            Ok(existing) if existing.uid() == NOBODY => Self::Nobody,
            _ if has_namespaces() => Self::Namespace,
            _ => Self::Nobody,
        }
    }
}

impl Cluster {
    /// Has a folder for each version of Postgres that Sightline has installed.
    pub fn own_programs(data_folder: &Path) -> PathBuf {
        data_folder.join("programs")
    }

    fn locate(data_folder: &Path) -> Result<Self, ClusterError> {
        let folder = data_folder.join("postgres");
        let own = Self::own_programs(data_folder).read_dir().into_iter().flatten().flatten();
        let own = own.map(|entry| entry.path().join("bin"));
        let installed: Vec<PathBuf> = postgres_folders().into_iter().chain(own).collect();
        let version = fs::read_to_string(folder.join("PG_VERSION")).ok();
        let is_version = |programs: &&PathBuf, version: &str| {
            let printed =
                Command::new(programs.join("pg_ctl")).arg("--version").output().map(|it| it.stdout).unwrap_or_default();
            String::from_utf8_lossy(&printed).split([' ', '.']).any(|word| word.trim() == version)
        };
        let programs = match version.as_deref().map(str::trim) {
            None => installed.first().ok_or(ClusterError::NotInstalled)?,
            Some(version) => installed
                .iter()
                .find(|it| is_version(it, version))
                .ok_or_else(|| ClusterError::OtherVersion { folder: folder.clone(), version: version.into() })?,
        };
        let is_plain =
            folder.to_string_lossy().chars().all(|letter| letter.is_alphanumeric() || "/._-".contains(letter));
        let socket = match is_plain && folder.as_os_str().len() <= MAX_SOCKET_FOLDER {
            true => folder.clone(),
            false => {
                let mut hasher = std::hash::DefaultHasher::new();
                folder.hash(&mut hasher);
                PathBuf::from(format!("/tmp/sightline-{:x}", hasher.finish()))
            }
        };
        Ok(Self { programs: programs.clone(), runner: Runner::for_folder(&folder), folder, socket })
    }

    /// Creates the cluster if there is none, and starts it afresh.
    pub fn start(data_folder: &Path) -> Result<Self, ClusterError> {
        let cluster = Self::locate(data_folder)?;
        if !cluster.folder.join("PG_VERSION").exists() {
            cluster.create()?;
        }
        cluster.stop();
        cluster.own_folder(&cluster.socket)?;
        let log = cluster.folder.join("postgres.log");
        let options = format!("{SETTINGS} -k {}", cluster.socket.display());
        let start = || {
            cluster.run(
                "pg_ctl",
                &["start", "--wait", "--timeout=600", "--silent", "--log", &log.to_string_lossy(), "-o", &options],
                &cluster.folder,
            )
        };
        // After a kill, the old workers take a moment to notice and let go.
        let mut started = start();
        for _ in 0..4 {
            if started.is_err() {
                std::thread::sleep(std::time::Duration::from_secs(1));
                started = start();
            }
        }
        started.map(|()| cluster).map_err(|error| {
            let log = fs::read_to_string(&log).unwrap_or_default();
            let last_lines: Vec<&str> = log.lines().rev().take(5).collect();
            ClusterError::Program {
                program: "postgres",
                output: last_lines.into_iter().rev().chain([error.to_string().as_str()]).collect::<Vec<_>>().join("\n"),
            }
        })
    }

    /// Under another name until it is whole, so that a crash leaves nothing half made.
    fn create(&self) -> Result<(), ClusterError> {
        let draft = self.folder.with_extension("new");
        if draft.exists() {
            fs::remove_dir_all(&draft).map_err(at(&draft))?;
        }
        self.own_folder(&draft)?;
        self.run(
            "initdb",
            &["--username", USER, "--auth=trust", "--encoding=UTF8", "--locale=C", "--wal-segsize=4"],
            &draft,
        )?;
        fs::rename(&draft, &self.folder).map_err(at(&self.folder))
    }

    /// Makes a folder that is Postgres's alone, and refuses one that someone else has put there.
    fn own_folder(&self, folder: &Path) -> Result<(), ClusterError> {
        let owner = if self.runner == Runner::Nobody { NOBODY } else { rustix::process::geteuid().as_raw() };
        if fs::DirBuilder::new().mode(0o700).create(folder).is_ok() && self.runner == Runner::Nobody {
            std::os::unix::fs::chown(folder, Some(NOBODY), Some(NOBODY)).map_err(at(folder))?;
            let data_folder = self.folder.parent().unwrap_or(folder);
            fs::set_permissions(data_folder, std::os::unix::fs::PermissionsExt::from_mode(0o711))
                .map_err(at(data_folder))?;
        }
        let found = fs::symlink_metadata(folder).map_err(at(folder))?;
        match found.is_dir() && found.uid() == owner && found.mode() & 0o007 == 0 {
            true => Ok(()),
            false => Err(at(folder)(std::io::Error::other("it belongs to another user, or is open to others"))),
        }
    }

    fn run(&self, program: &'static str, arguments: &[&str], folder: &Path) -> Result<(), ClusterError> {
        let path = self.programs.join(program);
        let mut command = Command::new(if self.runner == Runner::Namespace { Path::new("unshare") } else { &path });
        match self.runner {
            Runner::Namespace => command.args(UNSHARE).arg(&path),
            Runner::Nobody => command.uid(NOBODY).gid(NOBODY),
            Runner::Ourselves => &mut command,
        };
        // Its own process group, so that Ctrl-C reaches us first and we stop it in order.
        command
            .args(arguments)
            .arg("--pgdata")
            .arg(folder)
            .env("LC_ALL", "C")
            .current_dir("/")
            .stdin(Stdio::null())
            .process_group(0);
        let output = command.output().map_err(at(&path))?;
        let advice = if self.runner == Runner::Nobody {
            "\nAs root, set SIGHTLINE_DATA_DIR to a folder that other users can reach, such as /var/lib/sightline."
        } else {
            ""
        };
        match output.status.success() {
            true => Ok(()),
            false => Err(ClusterError::Program {
                program,
                output: format!("{}{advice}", String::from_utf8_lossy(&output.stderr).trim()),
            }),
        }
    }

    pub fn socket_folder(&self) -> &Path {
        &self.socket
    }

    pub fn is_running(&self) -> bool {
        // After a reboot the recorded process id may be another program's; a socket that answers is ours.
        std::os::unix::net::UnixStream::connect(self.socket.join(".s.PGSQL.5432")).is_ok()
    }

    /// Says what would keep a cluster in this folder from starting; else gives its programs' folder.
    pub fn check(data_folder: &Path) -> Result<PathBuf, ClusterError> {
        Self::locate(data_folder).map(|cluster| cluster.programs)
    }

    /// Stops it if it is running, and returns whether it was.
    pub fn stop(&self) -> bool {
        let answers = self.is_running();
        if answers && let Err(error) = self.run("pg_ctl", &["stop", "--wait", "--mode=fast", "--silent"], &self.folder)
        {
            tracing::warn!("Postgres did not stop: {error}");
        } else if !answers {
            // They would name a process that is gone, or not yet reaped, and Postgres would take it for a rival.
            for stale in [self.socket.join(".s.PGSQL.5432.lock"), self.folder.join("postmaster.pid")] {
                let pid = fs::read_to_string(&stale).ok().and_then(|text| text.lines().next()?.parse::<u32>().ok());
                if pid.is_some_and(|pid| !may_be_postgres(pid))
                    && let Err(error) = fs::remove_file(&stale)
                {
                    tracing::warn!("{} could not be removed: {error}", stale.display());
                }
            }
        }
        if self.socket != self.folder
            && let Err(error) = fs::remove_dir(&self.socket)
        {
            tracing::debug!("{} was not removed: {error}", self.socket.display());
        }
        answers
    }

    /// Stops a cluster that a crashed server left running, and returns whether there was one.
    pub fn stop_orphan(data_folder: &Path) -> bool {
        data_folder.join("postgres").exists() && Self::locate(data_folder).is_ok_and(|cluster| cluster.stop())
    }
}

fn may_be_postgres(pid: u32) -> bool {
    let names_postgres = |command: &[u8]| String::from_utf8_lossy(command).contains("postgres");
    if Path::new("/proc/self").exists() {
        return fs::read(format!("/proc/{pid}/cmdline")).is_ok_and(|command| names_postgres(&command));
    }
    // macOS has no /proc.
    let listed = Command::new("ps").args(["-o", "command=", "-p", &pid.to_string()]).output();
    listed.ok().is_none_or(|listed| names_postgres(&listed.stdout))
}
