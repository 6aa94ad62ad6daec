//! Verifies one SGX quote with dcap-qvl. `coffer.attest.Dcap` writes a question to its standard
//! input and reads the answer, both in JSON. Whether the enclave is a permitted one is decided there.

use std::io::{stdin, BufReader};

use anyhow::{Context, Result};
use dcap_qvl::{verify::QuoteVerifier, QuoteCollateralV3};
use serde::Deserialize;
use serde_json::{json, Value};

#[derive(Deserialize)]
struct Question {
    #[serde(with = "hex")]
    quote: Vec<u8>,
    collateral: String,
    /// A certificate in DER. Empty stands for Intel's, which the library carries.
    #[serde(with = "hex")]
    root: Vec<u8>,
    /// In seconds since 1970.
    time: u64,
}

fn verify(question: Question) -> Result<Value> {
    let collateral: QuoteCollateralV3 =
        serde_json::from_str(&question.collateral).context("The collateral cannot be read")?;
    let verifier = if question.root.is_empty() {
        QuoteVerifier::new_prod()
    } else {
        QuoteVerifier::new(question.root)
    };
    // It refuses a debug enclave and a revoked platform.
    let verified = verifier.verify(&question.quote, &collateral, question.time)?;
    let enclave = verified
        .report
        .as_sgx()
        .context("The quote is not of an SGX enclave")?;
    Ok(json!({
        "measurement": hex::encode(enclave.mr_enclave),
        "signer": hex::encode(enclave.mr_signer),
        "product": enclave.isv_prod_id,
        "version": enclave.isv_svn,
        "reportData": hex::encode(enclave.report_data),
        "tcbState": verified.status,
        "advisories": verified.advisory_ids,
    }))
}

fn main() -> Result<()> {
    let question = serde_json::from_reader(BufReader::new(stdin()))?;
    let answer =
        verify(question).unwrap_or_else(|error| json!({ "refusal": format!("{error:#}") }));
    println!("{answer}");
    Ok(())
}
