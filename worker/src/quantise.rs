//! From 16-bit weights to the size that is run.

use std::{ffi::CString, os::unix::ffi::OsStrExt, path::Path};

use anyhow::{Result, ensure};
use llama_cpp_2::llama_backend::LlamaBackend;
use llama_cpp_sys_2 as sys;

/// Half a billion weights. Smaller models are quick anyway, and four bits would ruin them.
const SMALL_BYTES: u64 = 1_000_000_000;

#[allow(unsafe_code)]
pub fn run(_initialised: &LlamaBackend, input: &Path, output: &Path) -> Result<()> {
    let small = input.metadata()?.len() < SMALL_BYTES;
    let input = CString::new(input.as_os_str().as_bytes())?;
    let output = CString::new(output.as_os_str().as_bytes())?;
    // SAFETY: the two strings and the parameters outlive the call, which keeps none of them.
    let status = unsafe {
        let mut parameters = sys::llama_model_quantize_default_params();
        // ggml repacks Q4_0 for its fastest kernels, on x86 and on Arm.
        parameters.ftype = if small { sys::LLAMA_FTYPE_MOSTLY_Q8_0 } else { sys::LLAMA_FTYPE_MOSTLY_Q4_0 };
        sys::llama_model_quantize(input.as_ptr(), output.as_ptr(), &parameters)
    };
    ensure!(status == 0, "llama.cpp could not read the weights, or write the result");
    Ok(())
}
