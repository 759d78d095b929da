//! What a language tells httpmut about itself, and the pieces from which it builds that.

mod agent;
mod assertion_style;
mod build_tool;
mod expression;
mod first_run;
mod flow;
mod folders;
mod invocation;
mod junit_xml;
pub(super) mod literal;
mod printed;
mod proposal;
mod records;
mod report;
mod runner;
mod stand_ins;
pub(super) mod syntax;
mod test_file;
mod test_process;
mod thrown;

pub(crate) use agent::*;
pub(crate) use assertion_style::*;
pub(crate) use build_tool::*;
pub(crate) use expression::*;
pub(crate) use first_run::*;
pub(crate) use flow::*;
pub(crate) use folders::*;
pub(crate) use invocation::*;
pub(crate) use junit_xml::*;
pub(crate) use literal::Escapes;
pub(crate) use printed::*;
pub(crate) use proposal::*;
pub(crate) use records::*;
pub(crate) use report::*;
pub(crate) use runner::*;
pub(crate) use stand_ins::*;
pub(crate) use test_file::*;
pub(crate) use test_process::*;
pub(crate) use thrown::*;

type Words = &'static [&'static str];

/// The keys that a schema declares, or the fields of a model.
pub(crate) struct Schema {
    /// The name of the model, or of the variable that holds the schema. It is empty if there is none.
    pub name: String,
    /// Each key with its line. An empty key has the line for the fields that a model gets from generated code.
    pub keys: Vec<(String, u32)>,
}

/// Everything that httpmut knows about one language. A field that says nothing is left to [`Self::EMPTY`].
pub(crate) struct Language {
    /// The name of the folder into which its agent is written.
    pub name: &'static str,
    pub runners: &'static [&'static RunnerKind],

    /// What sees responses above the mocks of its HTTP libraries.
    pub taps: Option<AgentPart>,
    pub tapped_libraries: Words,
    /// The ways to fake a response that no tap sees.
    pub untapped: Words,
    pub tracer: Option<AgentPart>,
    /// Gives the new text of one of the client's files, if its tracer needs calls added there. It takes
    /// the file's path and text, and keeps each line in its place.
    pub rewrite_for_tracer: Option<fn(&str, &str) -> Option<String>>,
    /// Finds the schemas or the models in a file, by its path and text, if its tracer can't tell their lines.
    pub find_schemas: Option<fn(&str, &str) -> Vec<Schema>>,
    /// How to follow a response, and an error, through the client's source.
    pub flow: Option<Flow>,
    pub patching: Option<Patching>,

    /// The extensions of its source files, under the name by which an editor highlights them.
    pub extensions: &'static [(&'static str, Words)],
    /// A regular expression for the usual names of its files of tests, which must mean the same to every agent.
    pub test_path: Option<&'static str>,
    /// A regular expression for a statement that imports from the user's other files.
    pub import: Option<&'static str>,
    /// A regular expression for code that only tests and their helpers have.
    pub test_code: Option<&'static str>,
    /// Cuts what follows the file in a test's name into the titles that stand in that file.
    pub titles: fn(&str) -> Vec<&str>,
    /// Finds the source file of a test whose name doesn't start with that file.
    pub file_of_test: fn(&str) -> Option<String>,
    /// A regular expression for a line that reads a response's status, if its tracer can't see such reads.
    pub status_read: Option<&'static str>,
    /// Regular expressions for what stands before the statuses that a line has a branch for.
    pub status_tests: Words,
    /// The operators with which a line tells all other statuses from those that it names.
    pub negations: Words,
    /// How its users write an assertion. Where several styles fit, the first one is used.
    pub assertion_styles: &'static [AssertionStyle],
    /// What a test's own source has in it if it holds snapshots.
    pub inline_snapshot: Option<&'static str>,
    pub signs: FailureSigns,
    /// Finds an exception in what a failed test printed, for a language without an agent.
    pub printed_exception: fn(&str) -> Option<Thrown>,
    /// The variables in which its runners name the running test.
    pub test_variables: Words,
    /// Tells from a program's bytes why the shim would miss its reads, as a clause.
    pub escapes_shim: fn(&[u8]) -> Option<&'static str>,

    /// The folders that it and its tools keep for themselves.
    pub folders: &'static [FolderRule],
    /// Regular expressions for the names of the files that decide how tests are built, and with which libraries.
    pub build_files: Words,
    /// The names of the settings that its tools read, where these look like recordings.
    pub settings: Words,
    /// Build files, each with the name of a folder that its tool makes beside it.
    pub build_folders: &'static [(&'static str, &'static str)],
    pub products: Products,
}

/// What a language's tools install and compile. It holds nothing of a response, so it is kept from the baseline.
pub(crate) struct Products {
    /// The extensions of what compilers write.
    pub compiled: Words,
    /// The names of the files and folders in which build tools note what they have built.
    pub build_state: Words,
    /// A folder with one of these files is a build folder, wherever it is.
    pub build_markers: Words,
    /// The folders of compiled code that is checked against its source at each use.
    pub bytecode: Words,
    /// The folders in which tools keep packages, and caches that go by the contents of source files.
    pub folders: Words,
    /// Folders of packages, each with a folder in it where any package may keep what it likes.
    pub packages: &'static [(&'static str, &'static str)],
    /// A folder with one of these files holds installed packages.
    pub package_markers: Words,
    /// The starts of the names of caches among the temporary files. The user's number follows.
    pub cache_prefixes: Words,
    /// Folders of packages and caches in the user's home, each with the variable that moves it elsewhere.
    pub homes: &'static [(&'static str, &'static str)],
}

impl Products {
    pub(crate) const NONE: Self = Self {
        compiled: &[],
        build_state: &[],
        build_markers: &[],
        bytecode: &[],
        folders: &[],
        packages: &[],
        package_markers: &[],
        cache_prefixes: &[],
        homes: &[],
    };
}

impl Language {
    pub(crate) const EMPTY: Self = Self {
        name: "",
        runners: &[],
        taps: None,
        tapped_libraries: &[],
        untapped: &[],
        tracer: None,
        rewrite_for_tracer: None,
        find_schemas: None,
        flow: None,
        patching: None,
        extensions: &[],
        test_path: None,
        import: None,
        test_code: None,
        titles: |titles| titles.split(" > ").collect(),
        file_of_test: |_| None,
        status_read: None,
        status_tests: &[],
        negations: &[],
        assertion_styles: &[],
        inline_snapshot: None,
        signs: FailureSigns::NONE,
        printed_exception: |_| None,
        test_variables: &[],
        escapes_shim: |_| None,
        folders: &[],
        build_files: &[],
        settings: &[],
        build_folders: &[],
        products: Products::NONE,
    };
}
