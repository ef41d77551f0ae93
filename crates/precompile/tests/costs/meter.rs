//! Runs the built guest on fuel, with just enough of a host for standard streams and one tool.

use std::path::Path;

use sandkeep_engine::WASI;
use sandkeep_protocol::fs::{FileKind, FsRequest, FsResponse, Metadata, STDIN};
use sandkeep_protocol::{Answer, Errno, Input, Language, Output, RequestKind, Script, Setup, State};
use wasmtime::{Caller, Config, Engine, InstancePre, Linker, Memory, Module, OptLevel, RegallocAlgorithm, Store};

const PAGE_BYTES: usize = 4096;

#[derive(Default)]
struct Host {
    stdin: Vec<u8>,
    outgoing: Vec<u8>,
    printed: Vec<u8>,
}

pub struct Cost {
    /// What the script printed, and then its value.
    pub output: String,
    pub instructions: u64,
    /// The 4 KiB pages whose content it changed.
    pub pages: u64,
}

pub struct Meter {
    linked: InstancePre<Host>,
    initialized: Vec<u8>,
}

fn parts<'a>(guest: &'a mut Caller<'_, Host>, address: u32) -> (&'a mut [u8], &'a mut Host) {
    let memory = guest.get_export("memory").unwrap().into_memory().unwrap();
    let (memory, host) = memory.data_and_store_mut(guest);
    (&mut memory[address as usize..], host)
}

/// There are no files, and one directory.
fn respond(request: FsRequest) -> Result<FsResponse, Errno> {
    let directory = Metadata { kind: FileKind::Directory, size: 0, mode: 0o755, modified_ms: 0, inode: 1, links: 1 };
    if request == FsRequest::Stat("/") { Ok(FsResponse::Metadata(directory)) } else { Err(Errno::NotFound) }
}

fn link(module: &Module) -> wasmtime::Result<InstancePre<Host>> {
    type Guest<'a> = Caller<'a, Host>;
    let mut linker = Linker::new(module.engine());
    sandkeep_engine::define_empty_wasi(&mut linker)?;
    linker.func_wrap("sandkeep", "receive_into", |mut guest: Guest, address: u32| {
        let (memory, host) = parts(&mut guest, address);
        memory[..host.outgoing.len()].copy_from_slice(&host.outgoing);
    })?;
    linker.func_wrap("sandkeep", "file_request", |mut guest: Guest, address: u32, length: u32| {
        let (memory, host) = parts(&mut guest, address);
        host.outgoing = postcard::to_stdvec(&respond(postcard::from_bytes(&memory[..length as usize])?))?;
        Ok(host.outgoing.len() as u32)
    })?;
    linker.func_wrap(
        "sandkeep",
        "file_read",
        |mut guest: Guest, handle: u32, at: u64, address: u32, length: u32| {
            assert_eq!(handle, STDIN);
            let (memory, host) = parts(&mut guest, address);
            Ok(std::io::Read::read(&mut &host.stdin[at as usize..], &mut memory[..length as usize])? as u32)
        },
    )?;
    linker.func_wrap("sandkeep", "file_write", |mut guest: Guest, _: u32, _: u64, address: u32, length: u32| {
        let (memory, host) = parts(&mut guest, address);
        host.printed.extend(&memory[..length as usize]);
        0_u32
    })?;
    linker.func_wrap(WASI, "clock_time_get", |mut guest: Guest, _: u32, _: u64, address: u32| {
        parts(&mut guest, address).0[..8].fill(0);
        0_u32
    })?;
    linker.func_wrap(WASI, "random_get", |mut guest: Guest, address: u32, length: u32| {
        let bytes = sandkeep_precompile::fixed_randomness(length as usize);
        parts(&mut guest, address).0[..bytes.len()].copy_from_slice(&bytes);
        0_u32
    })?;
    linker.func_wrap("sandkeep", "should_stop", || 0_u32)?;
    linker.func_wrap("sandkeep", "requests_made", |_: u32, _: u32| ())?;
    linker.define_unknown_imports_as_traps(module)?;
    linker.instantiate_pre(module)
}

fn instantiate(linked: &InstancePre<Host>) -> (Store<Host>, wasmtime::Instance, Memory) {
    let mut store = Store::new(linked.module().engine(), Host::default());
    store.set_fuel(u64::MAX).unwrap();
    let instance = linked.instantiate(&mut store).unwrap();
    let memory = instance.get_memory(&mut store, "memory").unwrap();
    (store, instance, memory)
}

impl Meter {
    pub fn new() -> Self {
        let mut config = Config::new();
        config.consume_fuel(true).max_wasm_stack(1 << 20);
        config.cranelift_opt_level(OptLevel::None).cranelift_regalloc_algorithm(RegallocAlgorithm::SinglePass);
        let guest = Path::new(env!("CARGO_TARGET_TMPDIR")).join("../wasm32-wasip1/guest/sandkeep_guest.wasm");
        let linked = link(&Module::from_file(&Engine::new(&config).unwrap(), guest).unwrap()).unwrap();
        let (mut store, instance, memory) = instantiate(&linked);
        instance.get_typed_func::<(), ()>(&mut store, "initialize").unwrap().call(&mut store, ()).unwrap();
        Self { initialized: memory.data(&store).to_vec(), linked }
    }

    /// The memory that every instance starts from.
    pub fn starting_memory(&self) -> &[u8] {
        &self.initialized
    }

    /// Runs a script in a new instance. `data` is its standard input, and what the tool `data` returns; the tool `echo`
    /// returns its input.
    pub fn run(&self, language: Language, source: &str, data: &str) -> Cost {
        let (mut store, instance, memory) = instantiate(&self.linked);
        let growth = (self.initialized.len() - memory.data_size(&store)) >> 16;
        memory.grow(&mut store, growth as u64).unwrap();
        memory.data_mut(&mut store).copy_from_slice(&self.initialized);
        store.data_mut().stdin = data.into();
        let step = instance.get_typed_func::<u32, u64>(&mut store, "step").unwrap();

        let setup = Setup { tools: vec!["data".into(), "echo".into()], cwd: "/".into(), ..Setup::default() };
        let mut input =
            Input::Start(Some(setup), Script { language, source: source.into(), cwd: None }, Default::default());
        let outcome = loop {
            store.data_mut().outgoing = postcard::to_stdvec(&input).unwrap();
            let length = store.data().outgoing.len() as u32;
            let address = step.call(&mut store, length).unwrap() >> 32;
            let Output { requests, state } = postcard::from_bytes(&memory.data(&store)[address as usize..]).unwrap();
            if let State::Finished(outcome) = state {
                break outcome;
            }
            let answers = requests.into_iter().map(|request| {
                let value = match request.kind {
                    RequestKind::Call { tool, input } if tool == "echo" => input,
                    RequestKind::Call { .. } => data.into(),
                    RequestKind::Catalog(_) => "[]".into(),
                };
                Answer { id: request.id, result: Ok(value) }
            });
            input = Input::Continue(answers.collect());
        };
        assert_eq!(outcome.error, None, "{source}");

        let before = self.initialized.chunks(PAGE_BYTES).chain(std::iter::repeat(&[0; PAGE_BYTES][..]));
        Cost {
            output: String::from_utf8_lossy(&store.data().printed).into_owned() + outcome.value.json(),
            instructions: u64::MAX - store.get_fuel().unwrap(),
            pages: memory.data(&store).chunks(PAGE_BYTES).zip(before).filter(|(new, old)| new != old).count() as u64,
        }
    }
}
