//! One suite for all back ends. It lives in the crate, so that it can damage and interrupt a store.

/// Runs cases that take a `&Site` in a folder, in memory, and on one S3 server.
macro_rules! on_every_back_end {
    ($($case:ident),+ $(,)?) => {
        mod folder {
            $(#[test] fn $case() { super::$case(&crate::tests::site::Site::folder()) })+
        }
        mod memory {
            $(#[test] fn $case() { super::$case(&crate::tests::site::Site::memory()) })+
        }
        #[test]
        fn s3() {
            let server = rillgate_test_s3::S3Server::start();
            $(
                println!("case {}", stringify!($case));
                $case(&Site::s3(&server, stringify!($case)));
            )+
        }
    };
}

mod back_ends;
mod checkpoints;
mod collection;
mod damage;
mod faulty;
mod formats;
mod ownership;
mod savepoints;
mod simulation;
mod site;
