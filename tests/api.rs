//! Pins the Rust API of each release, so that a break fails to compile or to pass. Only add to it.

#![allow(clippy::unwrap_used, clippy::type_complexity)]

use pasteup::{
    Backend, Batch, DType, Debugger, Draw, Element, Error, ErrorKind, Graph, LastBatch, Node,
    OnError, Options, Pipeline, Replacement, Result, Sample, Skipped, Step, Tensor, Value, example,
};
use std::borrow::Cow;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

/// Compiles only if each type has the traits.
macro_rules! implements {
    ($($($type:ty),+ => [$($bound:tt)+];)*) => {$({
        fn check<T: $($bound)+>() {}
        $(check::<$type>();)+
    })*};
}

/// Compiles only if each function has the signature.
macro_rules! signatures {
    ($($function:expr => $signature:ty;)*) => {$(let _: $signature = $function;)*};
}

#[test]
fn the_types_of_0_1_keep_their_traits() {
    implements! {
        Graph, Node, Value => [Clone + Debug + Display + PartialEq + Send + Sync];
        Graph, Value => [FromStr<Err = Error>];
        Graph, Options, Backend, LastBatch, OnError => [Default];
        Backend, DType, ErrorKind, LastBatch, OnError => [Copy + Debug + Eq + Send + Sync];
        Batch, Options, Replacement, Tensor => [Clone + Debug + Send + Sync];
        Draw, Sample, Skipped, Step => [Clone + Debug + PartialEq + Send + Sync];
        Backend, DType, Draw => [Display];
        DType => [Hash];
        Error => [std::error::Error + Clone + Send + Sync];
        Pipeline => [Iterator<Item = Result<Batch>> + Debug + Send];
        Debugger => [Debug + Send];
        u8, u16, i16, i32, i64, half::f16, f32 => [Element];
        bool, i32, i64, usize, f64, &str, String, &Path, DType, [i32; 2], Vec<f64> => [Into<Value>];
    }
}

#[test]
fn the_functions_of_0_1_keep_their_signatures() {
    signatures! {
        example => fn(&str) -> Result<Graph>;
        Graph::new => fn() -> Graph;
        Graph::load => fn(PathBuf) -> Result<Graph>;
        Graph::save => fn(&Graph, PathBuf) -> Result<()>;
        Graph::with_seed => fn(Graph, u64) -> Graph;
        Graph::with_batch_size => fn(Graph, usize) -> Graph;
        Graph::with_variable => fn(Graph, &str, i32) -> Graph;
        Graph::with_node => fn(Graph, &str, Node) -> Graph;
        Graph::with_output => fn(Graph, &str, &str) -> Graph;
        Node::new => fn(&str) -> Node;
        Node::with => fn(Node, &str, Value) -> Node;
        [Value::wire, Value::var, Value::name] => [fn(&str) -> Value; 3];
        Options::new => fn() -> Options;
        Options::set => fn(Options, &str, f64) -> Options;
        [Options::seed, Options::batches] => [fn(Options, u64) -> Options; 2];
        [Options::batch_size, Options::threads] => [fn(Options, usize) -> Options; 2];
        [Options::fuse, Options::allow_code] => [fn(Options, bool) -> Options; 2];
        Options::backend => fn(Options, Backend) -> Options;
        Options::epochs => fn(Options, u32) -> Options;
        Options::shard => fn(Options, usize, usize) -> Options;
        Options::last_batch => fn(Options, LastBatch) -> Options;
        Options::on_error => fn(Options, OnError) -> Options;
        Pipeline::new => fn(&Graph, Options) -> Result<Pipeline>;
        Pipeline::backend => fn(&Pipeline) -> Backend;
        Pipeline::threads => fn(&Pipeline) -> usize;
        [Pipeline::batches_per_epoch, Pipeline::total_samples] => [fn(&Pipeline) -> u64; 2];
        Pipeline::notes => fn(&Pipeline) -> &[String];
        Batch::epoch => fn(&Batch) -> u32;
        Batch::index => fn(&Batch) -> u64;
        Batch::samples => fn(&Batch) -> &[Sample];
        Batch::skipped => fn(&Batch) -> &[Skipped];
        Batch::output => for<'a> fn(&'a Batch, &str) -> Result<&'a [Tensor]>;
        |batch| batch.outputs().collect() => fn(&Batch) -> Vec<(&str, &[Tensor])>;
        |own| (&own.source, own.padding) => fn(&Sample) -> (&String, bool);
        |own| [&own.source, &own.message] => fn(&Skipped) -> [&String; 2];
        Tensor::dtype => fn(&Tensor) -> DType;
        Tensor::shape => fn(&Tensor) -> &[usize];
        Tensor::layout => fn(&Tensor) -> &'static str;
        Tensor::bytes => fn(&Tensor) -> Result<Cow<'_, [u8]>>;
        Tensor::to_vec => fn(&Tensor) -> Result<Vec<f32>>;
        Tensor::cuda_address => fn(&Tensor) -> Option<u64>;
        DType::size => fn(DType) -> usize;
        Error::kind => fn(&Error) -> ErrorKind;
        Debugger::new => fn(&Graph, Options) -> Result<Debugger>;
        Debugger::seek => fn(&mut Debugger, u32, u64) -> Result<()>;
        Debugger::samples => fn(&Debugger) -> Vec<Sample>;
        |debugger| debugger.nodes().collect() => fn(&Debugger) -> Vec<&str>;
        Debugger::steps => fn(&Debugger) -> &[Step];
        Debugger::step => fn(&mut Debugger) -> Result<Option<&Step>>;
        Debugger::run_through => fn(&mut Debugger, &str) -> Result<()>;
        Debugger::finish => fn(&mut Debugger) -> Result<Batch>;
        Debugger::value => fn(&Debugger, &str, usize) -> Result<Option<Tensor>>;
        Debugger::draws => fn(&mut Debugger, &str, usize) -> Result<Vec<Draw>>;
        Debugger::replace => fn(&mut Debugger, &str, Option<usize>, &Replacement) -> Result<()>;
        Debugger::redraw => fn(&mut Debugger, &str, Option<usize>, &str, &[f64]) -> Result<()>;
        |own| (&own.node, &own.operator, own.time()) => fn(&Step) -> (&String, &String, Duration);
        |own| (&own.name, &own.values) => fn(&Draw) -> (&String, &Vec<f64>);
        Replacement::Tensor => fn(Tensor) -> Replacement;
        Replacement::File => fn(PathBuf) -> Replacement;
        Replacement::Formula => fn(String) -> Replacement;
        Replacement::array => fn(&[usize], Vec<u8>) -> Result<Replacement>;
    }
}

#[test]
fn the_choices_of_0_1_keep_their_names() {
    let backends = [Backend::Auto, Backend::Cpu, Backend::Cuda, Backend::Wgpu];
    assert_eq!(backends.map(|own| own.to_string()), ["auto", "cpu", "cuda", "wgpu"]);
    let types = [DType::U8, DType::U16, DType::I16, DType::I32, DType::I64, DType::F16, DType::F32];
    assert_eq!(types.map(DType::size), [1, 2, 2, 4, 8, 2, 4]);
    assert_eq!(Value::from(half::f16::DTYPE), Value::name("F16"));
    assert_eq!([LastBatch::Partial, LastBatch::Drop, LastBatch::Pad][0], LastBatch::default());
    assert_eq!([OnError::Stop, OnError::Skip][0], OnError::default());
    assert_eq!([ErrorKind::Invalid, ErrorKind::Failed][0], example("none").unwrap_err().kind());
}

#[test]
fn a_debugger_keeps_its_steps_through_a_replacement_and_a_seek() {
    let graph: Graph = r#"Graph(version: 1, batch_size: 1, nodes: {"a": Uniform(shape: [2]),
        "b": Expression(formula: "a + 1", a: From("a"))}, outputs: {"b": "b"})"#
        .parse()
        .unwrap();
    let mut debugger = Debugger::new(&graph, Options::new().backend(Backend::Cpu)).unwrap();
    assert_eq!(debugger.step().unwrap().unwrap().operator, "Uniform");
    debugger.run_through("b").unwrap();
    debugger.replace("a", None, &Replacement::array(&[2], vec![1f32, 2.0]).unwrap()).unwrap();
    assert_eq!(debugger.steps().len(), 1);
    let batch = debugger.finish().unwrap();
    assert_eq!(batch.output("b").unwrap()[0].to_vec::<f32>().unwrap(), [2.0, 3.0]);
    assert_eq!(debugger.steps()[1].node, "b");
    debugger.seek(1, 0).unwrap();
    assert_eq!(debugger.steps(), []);
}

#[test]
fn an_error_has_its_node_its_file_and_its_cause() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.png");
    std::fs::write(&file, "").unwrap();
    let graph = Graph::new()
        .with_node("files", Node::new("FileReader").with("file_root", folder.path()))
        .with_node("photo", Node::new("Decode").with("input", Value::wire("files")))
        .with_output("images", "photo");
    let mut pipeline = Pipeline::new(&graph, Options::new().backend(Backend::Cpu)).unwrap();
    let error = pipeline.next().unwrap().err().unwrap();
    assert_eq!((error.node(), error.path()), (Some("photo"), Some(&*file)));
    assert!(error.cause().starts_with("the file is empty"), "{error}");
}
