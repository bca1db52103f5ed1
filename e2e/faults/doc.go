// Package faults tests the guarantees in docs/promises.md on real processes under fault injection.
//
// Clients (client_pool.go, lifecycle*.go) record every call while a schedule (schedule.go) injects faults
// (fault_catalog.go) into processes, network links (link.go) and an SQS proxy (sqs_fault_proxy.go). Each order's record
// is then checked against a model (model.go), its shard and the sandbox's ledger (verifier.go). Payments are checked
// again from the gateway's side (payment_checker.go). Expected values are derived from the clients' requests, never
// from production code.
package faults
