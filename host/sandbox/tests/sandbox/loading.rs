//! Files that are no operator, and descriptions that cannot be used.

use rillgate_model::job::Limits;
use rillgate_model::state::StateKind;
use rillgate_sandbox::{LoadError, MAX_COMPONENT_BYTES, OpenError, Sandbox};
use serde_json::{Value, json};

use crate::rig::{PUPPET, PUPPET_BYTES, SANDBOX, assert_says, setup};

const HANDLER: &str = "rillgate:operator/handler@1.0.0";
const FUNCTIONS: [&str; 4] = ["open", "process", "fire", "migrate"];

/// A component that exports `functions`, all of the wrong type, as the instance `handler`.
fn impostor(imports: &str, module: &str, handler: &str, functions: &[&str]) -> Vec<u8> {
    let exports: String =
        functions.iter().map(|name| format!(r#"(export "{name}" (func $f))"#)).collect();
    wat::parse_str(format!(
        r#"(component {imports}
            (core module $m {module} (func (export "f")))
            (core instance $i (instantiate $m))
            (func $f (canon lift (core func $i "f")))
            (instance $handler {exports})
            (export "{handler}" (instance $handler)))"#
    ))
    .unwrap()
}

fn importing(name: &str) -> Vec<u8> {
    let import = format!(r#"(import "{name}" (instance (export "novelty" (func))))"#);
    impostor(&import, "", HANDLER, &FUNCTIONS)
}

fn load_error(bytes: &[u8]) -> LoadError {
    SANDBOX.compile(bytes).err().unwrap()
}

fn open_error(config: Value) -> OpenError {
    PUPPET.describe(&setup(config), Limits::default()).unwrap_err()
}

#[test]
fn what_is_no_component_is_named() {
    assert_eq!(load_error(b""), LoadError::Empty);
    assert_eq!(load_error(b"(component)"), LoadError::NotWasm);
    assert_eq!(load_error(&wat::parse_str("(module)").unwrap()), LoadError::CoreModule);
    assert_says(&LoadError::CoreModule.to_string(), &["`rillgate build`"]);
    assert!(matches!(load_error(&PUPPET_BYTES[..1000]), LoadError::Invalid(_)));
    assert!(matches!(load_error(b"\0asm"), LoadError::Invalid(_)));
    let huge = vec![0; MAX_COMPONENT_BYTES + 1];
    assert_eq!(load_error(&huge), LoadError::TooLarge(huge.len()));
}

#[test]
fn a_missing_export_is_named() {
    let empty = wat::parse_str("(component)").unwrap();
    assert_eq!(load_error(&empty), LoadError::MissingExport(HANDLER.to_owned()));
    let partial = impostor("", "", HANDLER, &["open", "process", "migrate"]);
    assert_eq!(load_error(&partial), LoadError::MissingExport(format!("{HANDLER}#fire")));
}

#[test]
fn an_import_that_is_not_offered_is_named() {
    for name in ["wasi:http/outgoing-handler@0.2.0", "wasi:cli/stdout@0.3.0", "acme:db/query"] {
        assert_eq!(load_error(&importing(name)), LoadError::ForbiddenImport(name.to_owned()));
    }
    let newer = load_error(&importing("rillgate:operator/state@1.1.0"));
    assert_says(&newer.to_string(), &["may need a newer one", "novelty"]);
}

#[test]
fn another_version_of_the_world_is_named() {
    let future = impostor("", "", "rillgate:operator/handler@2.0.0", &FUNCTIONS);
    assert_eq!(load_error(&future), LoadError::WorldVersion("2.0.0".to_owned()));
}

#[test]
fn instantiation_is_limited_and_checks_the_exports_types() {
    let call = std::time::Duration::from_millis(300);
    let limits = Limits { memory: 1 << 20, call, ..Limits::default() };
    for (module, cause) in [
        ("", "do not match the operator world"),
        ("(func $spin (loop (br 0))) (start $spin)", "`limits.call`"),
        ("(memory 10) (memory 10)", "`limits.memory`"),
        ("(memory 10) (table 100000 funcref)", "`limits.memory`"),
    ] {
        let component = SANDBOX.compile(&impostor("", module, HANDLER, &FUNCTIONS)).unwrap();
        let error = component.describe(&setup(Value::Null), limits).unwrap_err();
        assert_says(&error.message, &[cause]);
    }
}

#[test]
fn compiled_code_is_cached_and_an_unusable_folder_does_no_harm() {
    let folder = tempfile::tempdir().unwrap();
    let component = impostor("", "", HANDLER, &FUNCTIONS);
    let file = folder.path().join("file");
    std::fs::write(&file, "").unwrap();
    assert!(Sandbox::new(Some(&file)).unwrap().compile(&component).is_ok());

    let cache = folder.path().join("cache");
    assert!(Sandbox::new(Some(&cache)).unwrap().compile(&component).is_ok());
    assert!(cache.read_dir().unwrap().next().is_some());
}

#[test]
fn a_description_arrives_whole() {
    let encoding = "avg(reading), ".repeat(1000);
    let config = json!({"fields": ["card.id"], "ttl": 5, "encoding": encoding});
    let description = PUPPET.describe(&setup(config), Limits::default()).unwrap();
    assert_eq!(description.outputs, ["main", "side"]);
    let input = &description.inputs[1];
    assert_eq!((&*input.name, input.whole_records, input.any_order), ("rules", true, false));
    assert_eq!(input.fields, ["card.id"]);
    let kinds: Vec<_> = description.states.iter().map(|state| state.kind).collect();
    assert_eq!(kinds, [StateKind::Value, StateKind::List, StateKind::Map, StateKind::Broadcast]);
    let state = &description.states[1];
    assert_eq!((&*state.name, state.time_to_live_ms, state.version), ("list", Some(5), 2));
    assert_eq!(state.encoding, encoding);
}

#[test]
fn a_refused_setup_points_at_its_setting() {
    let expected = OpenError {
        message: "told to fail".into(),
        setting: vec!["open".into()],
        is_no_operator: false,
    };
    assert_eq!(open_error(json!({"open": "log fine; fail"})), expected);
    assert_says(&open_error(json!({"open": "emit a"})).message, &["outside `process` and `fire`"]);
    assert_says(&open_error(json!({"open": "trap"})).message, &["told to trap"]);
}

#[test]
fn each_mistake_in_a_description_is_named() {
    let many = |count| (0..count).map(|index| format!("n{index}")).collect::<Vec<_>>();
    for (config, mistake) in [
        (json!({"inputs": []}), "at least one input"),
        (json!({"outputs": []}), "one output"),
        (json!({"inputs": ["a", "a"]}), "two inputs are named `a`"),
        (json!({"states": ["s", "s"]}), "two states are named `s`"),
        (json!({"outputs": ["a.b"]}), "unlike `a.b`"),
        (json!({"states": [""]}), "unlike ``"),
        (json!({"outputs": ["main", "errors"]}), "`errors` is kept"),
        (json!({"inputs": many(65)}), "65 inputs, and the limit is 64"),
        (json!({"fields": many(1025)}), "1025 fields, and the limit is 1024"),
        (json!({"fields": ["a.".repeat(20) + "a"]}), "input `main`: "),
        (json!({"encoding": "x".repeat(65_537)}), "65537 bytes, and the limit is 65536"),
        (json!({"ttl": 0}), "state `value`: its time to live"),
    ] {
        assert_says(&open_error(config).message, &["description is wrong", mistake]);
    }
}
