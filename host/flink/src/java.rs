//! Calls from a peer back to the Java object that has opened it.

use jni::objects::{Global, JByteArray, JObject};
use jni::{Env, JValue, JavaVM, jni_sig, jni_str};
use rillgate_model::Failure;

use crate::wire::Writer;

pub(crate) struct Java {
    vm: JavaVM,
    callbacks: Global<JObject<'static>>,
}

impl Java {
    pub(crate) fn new(env: &Env, callbacks: &JObject) -> jni::errors::Result<Self> {
        Ok(Self { vm: env.get_java_vm()?, callbacks: env.new_global_ref(callbacks)? })
    }

    /// If the Java side fails, it keeps its exception, and throws that once the peer's call ends.
    pub(crate) fn ask(&self, request: &Writer) -> Result<Vec<u8>, Failure> {
        let asked = self.vm.attach_current_thread(|env| -> jni::errors::Result<_> {
            let request = env.byte_array_from_slice(&request.0)?;
            let (name, signature) = (jni_str!("serve"), jni_sig!("([B)[B"));
            let arguments = [JValue::Object(&request)];
            let reply = env.call_method(&self.callbacks, name, signature, &arguments)?.l()?;
            let reply = env.cast_local::<JByteArray>(reply)?;
            env.convert_byte_array(&reply)
        });
        asked.map_err(|error| Failure::transient(format!("Flink did not answer: {error}")))
    }
}
