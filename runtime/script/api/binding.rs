//! Declaring a Lua function, field or method once. Its argument checks, its editor types and its
//! entry in the reference all come from that declaration.

use std::sync::Arc;

use modloom_sim::ScriptApi;

use super::{Call, LuaType, Types};
use crate::Value;
use crate::raw::Reply;

/// Declares Lua functions, fields and methods as Rust functions, and collects them in a constant
/// called `LUA_API`.
///
/// The name says where each one appears in Lua. `Bell.ring` is a function of the global table
/// `Bell`, `player.rings` is a field of every player, and `vehicle:honk` is a method of every
/// vehicle. A field or a method gets its handle first.
///
/// A parameter has any type that is an [`Argument`](crate::Argument). The result is a [`LuaType`]
/// that turns into a [`Value`], or a [`LuaResult`] of one. `fuel` is charged for each call, and one
/// unit stands for about 10 ns.
///
/// ```
/// # use modloom_script::{Call, LuaResult, lua_api};
/// # use modloom_sim::{Registry, VehicleId};
/// lua_api!(
///     /// The vehicle's speed, in metres a second.
///     #[lua("vehicle.speed", fuel = 5)]
///     fn speed(call: &Call, vehicle: VehicleId) -> LuaResult<f64> {
///         let vehicle = call.world().live_vehicle(vehicle)?;
///         Ok(vehicle.velocity.length().into())
///     }
/// );
///
/// Registry::default().lua(LUA_API);
/// ```
#[macro_export]
macro_rules! lua_api {
    ($(
        $(#[doc = $doc:literal])+
        #[lua($name:literal $(, fuel = $fuel:expr)?)]
        fn $function:ident($call:tt: $call_type:ty $(, $parameter:ident: $type:ty)* $(,)?) $(-> $result:ty)? $body:block
    )*) => {
        $(
            $(#[doc = $doc])+
            #[inline]
            fn $function($call: $call_type $(, $parameter: $type)*) $(-> $result)? $body
        )*

        /// The Lua functions, fields and methods that this module declares.
        #[allow(unused_parens, unused_variables, unused_mut, clippy::double_parens)]
        pub const LUA_API: $crate::LuaApi = $crate::LuaApi(&[$($crate::Binding {
            name: $name,
            doc: concat!($($doc, "\n"),+),
            fuel: 0 $(+ $fuel)?,
            parameters: &[$((stringify!($parameter), <$type as $crate::LuaType>::lua_type)),*],
            result: <($($result)?) as $crate::Returned>::lua_type,
            run: |call, reply| {
                // A parameter may have the name of its function.
                let function = $function;
                let mut arguments = call.charge_and_list_arguments(0 $(+ $fuel)?);
                $(let $parameter: $type = arguments.read(concat!("the ", stringify!($parameter)))?;)*
                reply.set($crate::Returned::into_reply(function(call $(, $parameter)*))?);
                Ok(())
            },
        }),*]);
    };
}

/// The result of a Lua function that can fail. An error is raised at the line that called the
/// function.
pub type LuaResult<T = ()> = Result<T, String>;

/// The declarations of one [`lua_api!`](crate::lua_api). `Registry::lua` gives them to scripts.
#[derive(Clone, Copy)]
pub struct LuaApi(#[doc(hidden)] pub &'static [Binding]);

impl ScriptApi for LuaApi {}

/// Returns the name of a type in LuaLS.
type TypeName = fn(&mut Types) -> String;

/// One declared function, field or method.
#[doc(hidden)]
pub struct Binding {
    pub name: &'static str,
    pub doc: &'static str,
    pub fuel: usize,
    /// Each parameter's name in Rust, and its type.
    pub parameters: &'static [(&'static str, TypeName)],
    pub result: TypeName,
    pub run: fn(&mut Call<'_, '_>, &mut Reply) -> LuaResult,
}

/// The body of a [`HostFunction`].
pub(crate) type Closure = Arc<dyn Fn(&mut Call<'_, '_>) -> LuaResult<Value> + Send + Sync>;

/// A Lua function that the host program gives as a closure. It takes any arguments.
#[derive(Clone)]
pub struct HostFunction {
    pub(crate) table: String,
    pub(crate) name: String,
    pub(crate) closure: Closure,
}

impl HostFunction {
    /// Creates the function `table.name`.
    pub fn new(
        table: &str,
        name: &str,
        closure: impl Fn(&mut Call<'_, '_>) -> LuaResult<Value> + Send + Sync + 'static,
    ) -> Self {
        Self {
            table: table.into(),
            name: name.into(),
            closure: Arc::new(closure),
        }
    }
}

impl ScriptApi for HostFunction {}

/// What a declared function can return.
#[doc(hidden)]
pub trait Returned {
    fn lua_type(types: &mut Types) -> String;
    fn into_reply(self) -> LuaResult<Reply>;
}

impl<T: LuaType + Into<Reply>> Returned for T {
    fn lua_type(types: &mut Types) -> String {
        T::lua_type(types)
    }

    #[inline]
    fn into_reply(self) -> LuaResult<Reply> {
        Ok(self.into())
    }
}

impl<T: LuaType + Into<Reply>> Returned for LuaResult<T> {
    fn lua_type(types: &mut Types) -> String {
        T::lua_type(types)
    }

    #[inline]
    fn into_reply(self) -> LuaResult<Reply> {
        self.map(Into::into)
    }
}
