//! The fields of ONNX's messages that a dense network needs, under their numbers in `onnx.proto`.

/// Declares messages, each field as `number => name: Type as encoding`.
macro_rules! messages {
    ($($message:ident {
        $($(#[$doc:meta])* $tag:literal => $field:ident: $type:ty as $($encoding:ident)+,)*
    })*) => {$(
        #[derive(prost::Message)]
        pub struct $message {
            $($(#[$doc])* #[prost($($encoding,)+ tag = $tag)] pub $field: $type,)*
        }
    )*};
}

messages! {
    ModelProto {
        7 => graph: Option<Graph> as optional message,
        8 => operator_sets: Vec<OperatorSet> as repeated message,
    }
    OperatorSet {}
    Graph {
        /// In topological order.
        1 => nodes: Vec<Node> as repeated message,
        5 => initializers: Vec<Tensor> as repeated message,
        11 => inputs: Vec<Port> as repeated message,
        12 => outputs: Vec<Port> as repeated message,
    }
    Node {
        1 => inputs: Vec<String> as repeated string,
        2 => outputs: Vec<String> as repeated string,
        3 => name: String as string,
        4 => operator: String as string,
        5 => attributes: Vec<Attribute> as repeated message,
        7 => domain: String as string,
    }
    Attribute {
        1 => name: String as string,
        2 => float: f32 as float,
        3 => integer: i64 as int64,
        5 => tensor: Option<Tensor> as optional message,
        7 => floats: Vec<f32> as repeated float,
        8 => integers: Vec<i64> as repeated int64,
        9 => strings: Vec<Vec<u8>> as repeated bytes,
    }
    Tensor {
        1 => dims: Vec<i64> as repeated int64,
        2 => data_type: i32 as int32,
        4 => floats: Vec<f32> as repeated float,
        /// Also narrower integers, and the bits of 16-bit floats.
        5 => int32s: Vec<i32> as repeated int32,
        6 => strings: Vec<Vec<u8>> as repeated bytes,
        7 => int64s: Vec<i64> as repeated int64,
        8 => name: String as string,
        9 => raw: Vec<u8> as bytes,
        10 => doubles: Vec<f64> as repeated double,
        /// Where the raw bytes are, if they are in another file.
        13 => external: Vec<Entry> as repeated message,
    }
    Entry {
        1 => key: String as string,
        2 => value: String as string,
    }
    Port {
        1 => name: String as string,
        2 => kind: Option<Type> as optional message,
    }
    Type {
        1 => tensor: Option<TensorType> as optional message,
    }
    TensorType {
        1 => element: i32 as int32,
        2 => shape: Option<TensorShape> as optional message,
    }
    TensorShape {
        1 => dims: Vec<Dimension> as repeated message,
    }
    Dimension {
        /// Zero if it is only known at run time.
        1 => size: i64 as int64,
    }
}

impl Node {
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    pub fn integer(&self, name: &str, default: i64) -> i64 {
        self.attribute(name).map_or(default, |attribute| attribute.integer)
    }

    pub fn float(&self, name: &str, default: f32) -> f32 {
        self.attribute(name).map_or(default, |attribute| attribute.float)
    }
}

/// The codes of the element types.
pub mod element {
    pub const F32: i32 = 1;
    pub const I32: i32 = 6;
    pub const I64: i32 = 7;
    pub const STRING: i32 = 8;
    pub const BOOL: i32 = 9;
    pub const F16: i32 = 10;
    pub const F64: i32 = 11;
    pub const BF16: i32 = 16;
}
