//! Mistakes in a Kafka node's settings.

use std::net::{Ipv4Addr, TcpListener};

use rillgate_test_kafka::Broker;

use super::rig::{copier, sink};
use crate::recovery::rig::Rig;

#[test]
fn a_bad_setting_is_named_with_its_remedy() {
    let topic = Broker::shared().topic(1);
    for (setting, advice) in [
        ("start = 'newest'", "\"latest\""),
        ("start = 'group'", "`group`"),
        ("start = 1735689600", "epoch milliseconds"),
        ("start = '01/02/2025'", "2025-01-31T08:00:00Z"),
        ("end = '2999-01-01T00:00:00Z'", "still to come"),
        ("start = '2025-02-01'\nend = '2025-01-01'", "not after `start`"),
        ("topics = ['other']", "not both"),
        ("message_key = 'a'\nmessage_offset = 'a'", "this field too"),
        ("format = 'bytes'\nmessage_key = 'k'", "`message_value`"),
        ("properties = { 'bootstrap.servers' = 'a:1' }", "set `brokers`"),
        ("properties = { 'isolation.level' = 'read_uncommitted' }", "guarantees"),
        ("properties = { 'topic.auto.offset.reset' = 'latest' }", "`on_missing`"),
        ("properties = { 'plugin.library.paths' = 'x.so' }", "outside the sandbox"),
        ("properties = { sasl.password = 'x' }", "must come from the environment"),
        ("properties = { 'sasl.jaas.config' = 'x' }", "JAAS"),
        ("properties = { 'fetch.min.byte' = 1 }", "No such configuration property"),
        ("properties = { 'security.protocol' = 'TLS' }", "Invalid value"),
    ] {
        copier(&topic, setting).run("").exits(2).says(&["job.toml", advice]);
    }
    for (flag, advice) in [
        ("brokers=127.0.0.1", "a host and a port"),
        ("brokers=SASL_SSL://127.0.0.1:1", "`security.protocol`"),
        ("topic=a,b", "a list"),
    ] {
        copier(&topic, "").run(&format!("sources.in.{flag}")).exits(2).says(&[advice]);
    }
}

#[test]
fn a_topic_that_is_missing_or_unfit_is_refused_before_the_job_starts() {
    let broker = Broker::shared();
    broker.named("invoices").create(1, &[]);
    let (typo, hint) = (broker.named("invoces"), "did you mean `invoices`?");
    copier(&typo, "").run("").exits(2).says(&["has no topic `invoces`", hint]);

    let writer = |topic| format!("[sources.in]\ntype = 'generator'\n{}", sink(broker, topic, "in"));
    Rig::new(&writer(&typo)).run("").exits(2).says(&[hint]);
    let topic = broker.topic(1);
    let forgetful = Rig::new(&writer(&topic)).run("sinks.out.progress_topic=invoices");
    forgetful.exits(1).says(&["`cleanup.policy`", "\"compact\""]);
}

#[test]
fn a_new_job_whose_broker_does_not_answer_fails_with_the_address() {
    let silent = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let address = silent.local_addr().unwrap();
    let flags = format!("sources.in.brokers={address} sources.in.timeout=1s");
    let rig = copier(&Broker::shared().named("any"), "");
    rig.run(&flags).exits(1).says(&["source `in`", &format!("Kafka at {address}")]);
}
