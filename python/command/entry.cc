// Lets _infer_command.py call the `infer` program, whose objects a wheel links into its module.

/// The program's main(), which C++ does not allow to be called by that name. It is hidden so that
/// the loader does not bind the call to the interpreter's main().
[[gnu::visibility("hidden")]] int InferProgram(int argc, char** argv) asm("main");

extern "C" [[gnu::visibility("default")]] int InferRunCommand(int argc, char** argv) {
  return InferProgram(argc, argv);
}
