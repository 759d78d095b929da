//! Real test runners and build tools, each as the user's command.
