//! The native methods of `Peer.java`.
//!
//! Java holds a number for each peer, never a pointer, and a panic reaches it as an exception.
#![allow(unsafe_code, reason = "the JVM finds these functions by their names")]

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use jni::EnvUnowned;
use jni::errors::{Result, ThrowRuntimeExAndDefault};
use jni::objects::{JByteArray, JClass, JObject};
use jni::sys::jlong;
use parking_lot::RwLock;
use rillgate_model::Failure;

use crate::java::Java;
use crate::peer::Slot;
use crate::wire::{Reader, Writer};

static SLOTS: RwLock<BTreeMap<jlong, Arc<Slot>>> = RwLock::new(BTreeMap::new());
static NEXT_HANDLE: AtomicI64 = AtomicI64::new(0);

fn find(handle: jlong) -> Option<Arc<Slot>> {
    SLOTS.read().get(&handle).cloned()
}

#[unsafe(no_mangle)]
extern "system" fn Java_rillgate_flink_Peer_create<'local>(
    mut env: EnvUnowned<'local>,
    _: JClass<'local>,
    callbacks: JObject<'local>,
) -> jlong {
    let created = env.with_env(|env| -> Result<_> {
        let slot = Arc::new(Slot::new(Java::new(env, &callbacks)?));
        let handle = NEXT_HANDLE.fetch_add(1, Ordering::Relaxed);
        SLOTS.write().insert(handle, slot);
        Ok(handle)
    });
    created.resolve::<ThrowRuntimeExAndDefault>()
}

/// The reply starts with whether the call succeeded. If not, it says whether a restart can help,
/// and why it failed.
#[unsafe(no_mangle)]
extern "system" fn Java_rillgate_flink_Peer_call<'local>(
    mut env: EnvUnowned<'local>,
    _: JClass<'local>,
    handle: jlong,
    request: JByteArray<'local>,
) -> JByteArray<'local> {
    let called = env.with_env(|env| -> Result<_> {
        let (request, mut reply) = (env.convert_byte_array(&request)?, Writer::default());
        let slot = find(handle).ok_or_else(|| Failure::transient("the peer has been closed"));
        if let Err(failure) = slot.and_then(|slot| slot.call(Reader(&request), reply.flag(true))) {
            reply = Writer::default();
            reply.flag(false).flag(failure.is_transient()).bytes(failure.to_string());
        }
        env.byte_array_from_slice(&reply.0)
    });
    called.resolve::<ThrowRuntimeExAndDefault>()
}

#[unsafe(no_mangle)]
extern "system" fn Java_rillgate_flink_Peer_release<'local>(
    mut env: EnvUnowned<'local>,
    _: JClass<'local>,
    handle: jlong,
) {
    let released = env.with_env(|_| -> Result<_> {
        let slot = SLOTS.write().remove(&handle);
        // A call that is still running on another thread keeps the peer until it has ended.
        slot.iter().for_each(|slot| slot.interrupt());
        Ok(())
    });
    released.resolve::<ThrowRuntimeExAndDefault>();
}
