// Every worker thread inherits clinic doctor's sampler, and would write over the main thread's file.
// This runs after the main thread has opened its own, and sends the others' to one that is never read.
process.env.NODE_CLINIC_DOCTOR_NAME = "worker-threads";
