//! Says why the process ends, if a mapped file of the index is cut short while it is being read.
//!
//! The store checks the sizes of its files before each question, so this is left only for a file
//! that is cut during one, or a disk that fails. The read cannot be turned into an error.

const MESSAGE: &str = "error: a file of the index was cut short, or its disk failed, while it was \
    being read (SIGBUS); run `symtrail verify --repair`, and never copy files over a live index\n";

extern "C" fn report(_: libc::c_int) {
    // SAFETY: both functions may be called in a signal handler, and the message is static.
    #[allow(unsafe_code)]
    unsafe {
        libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
        libc::_exit(2);
    }
}

pub fn explain_if_it_happens() {
    let handler: extern "C" fn(libc::c_int) = report;
    // SAFETY: the handler touches no state of the program, and never returns.
    #[allow(unsafe_code)]
    unsafe {
        libc::signal(libc::SIGBUS, handler as libc::sighandler_t);
    }
}
