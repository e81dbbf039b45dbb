// Makes `np.ufunc` objects over compiled loops, and the base class of the objects that wrap them.
#include "infer/object_blocks.h"
#include "python/bindings.h"
#include "python/ufunc_loop.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#define PY_UFUNC_UNIQUE_SYMBOL mulgaUfuncApi
#include <numpy/ufuncobject.h>

#include <structmember.h>

#include <algorithm>

namespace mulga::python {
namespace {

// Making a ufunc

/// A ufunc only points to these.
struct Tables {
  std::string name;
  std::string doc;
  std::vector<PyUFuncGenericFunction> functions;
  std::vector<void*> data;
  std::vector<char> types;
};

/// The items of the tuple that a ufunc keeps alive.
enum Kept : std::uint8_t { KeptTables, KeptLoops, KeptDTypes };

/// NumPy chooses a loop by type numbers, which say nothing of a time's unit or a record's fields.
int resolveToOwnDTypes(PyUFuncObject* ufunc, NPY_CASTING casting, PyArrayObject** operands,
                       PyObject* /*wanted*/, PyArray_Descr** resolved) {
  PyObject* dtypes = PyTuple_GET_ITEM(PyTuple_GET_ITEM(ufunc->obj, KeptDTypes), 0);
  auto** own = reinterpret_cast<PyArray_Descr**>(PySequence_Fast_ITEMS(dtypes));
  if (PyUFunc_ValidateCasting(ufunc, casting, operands, own) < 0) {
    return -1;
  }
  for (int i = 0; i < ufunc->nargs; ++i) {
    Py_INCREF(own[i]);
    resolved[i] = own[i];
  }
  return 0;
}

int identityCode(nb::handle identity) {
  if (identity.is_none()) {
    return PyUFunc_None;
  }
  return PyUnicode_Check(identity.ptr()) ? PyUFunc_ReorderableNone : PyUFunc_IdentityValue;
}

/// A kernel may read its outputs, so a converted copy of one must start with its values.
void setOperandFlags(PyUFuncObject& ufunc, const std::vector<int>& writableInputs) {
  constexpr npy_uint32 kUpdated = NPY_ITER_READWRITE | NPY_ITER_UPDATEIFCOPY;
  for (const int position : writableInputs) {
    ufunc.op_flags[position] = kUpdated;
    // NumPy takes a layout of scalars for an elementwise ufunc's, whose inputs it never writes
    // back.
    ufunc.core_enabled = 1;
  }
  std::fill(ufunc.op_flags + ufunc.nin, ufunc.op_flags + ufunc.nargs,
            kUpdated | NPY_ITER_ALIGNED | NPY_ITER_ALLOCATE | NPY_ITER_NO_BROADCAST |
                NPY_ITER_NO_SUBTYPE | NPY_ITER_OVERLAP_ASSUME_ELEMENTWISE);
}

nb::object makeUfunc(std::string name, std::string doc, int nin, int nout,
                     const std::optional<std::string>& signature, nb::handle identity,
                     const std::vector<int>& writableInputs, const nb::tuple& loops,
                     const nb::tuple& dtypes) {
  if (PyUFunc_ImportUFuncAPI() != 0) {
    throw nb::python_error();
  }
  auto* tables = new Tables{.name = std::move(name), .doc = std::move(doc)};
  const nb::capsule keeper(tables, [](void* kept) noexcept { delete static_cast<Tables*>(kept); });
  for (std::size_t i = 0; i < loops.size(); ++i) {
    tables->functions.push_back(UfuncLoop::call);
    tables->data.push_back(nb::cast<UfuncLoop*>(loops[i]));
    for (const nb::handle dtype : dtypes[i]) {
      tables->types.push_back(static_cast<char>(nb::cast<int>(dtype.attr("num"))));
    }
  }
  const int code = identityCode(identity);
  nb::object result = checked(PyUFunc_FromFuncAndDataAndSignatureAndIdentity(
      tables->functions.data(), tables->data.data(), tables->types.data(),
      static_cast<int>(loops.size()), nin, nout, code, tables->name.c_str(), tables->doc.c_str(), 0,
      signature ? signature->c_str() : nullptr,
      code == PyUFunc_IdentityValue ? identity.ptr() : nullptr));
  auto& ufunc = *reinterpret_cast<PyUFuncObject*>(result.ptr());
  ufunc.obj = nb::make_tuple(keeper, loops, dtypes).release().ptr();
  if (PyObject_GC_IsTracked(result.ptr()) == 0) {
    PyObject_GC_Track(result.ptr());
  }
  if (signature) {
    setOperandFlags(ufunc, writableInputs);
  }
  if (loops.size() == 1 &&
      std::ranges::any_of(tables->types, [](char type) { return !PyTypeNum_ISNUMBER(type); })) {
    ufunc.type_resolver = resolveToOwnDTypes;
  }
  return result;
}

// Calling one

struct Router {
  PyObject base;
  vectorcallfunc call;
  /// A list of tuples: a `np.ufunc`, then the key of each operand that it takes.
  PyObject* routes;
};

PyTypeObject routerType = {PyVarObject_HEAD_INIT(nullptr, 0)};

/// The dtype of a plain, writable array, or else the class.
PyObject* keyOf(PyObject* operand) {
  auto* array = reinterpret_cast<PyArrayObject*>(operand);
  return PyArray_CheckExact(operand) && PyArray_ISWRITEABLE(array)
             ? reinterpret_cast<PyObject*>(PyArray_DESCR(array))
             : reinterpret_cast<PyObject*>(Py_TYPE(operand));
}

/// How many of the arguments are operands, or -1 if a keyword may bear on the choice of a loop.
Py_ssize_t countOperands(Py_ssize_t positional, PyObject* keywords) {
  Py_ssize_t count = positional;
  for (Py_ssize_t i = 0; keywords != nullptr && i < PyTuple_GET_SIZE(keywords); ++i) {
    const auto is = [&](const char* name) {
      return PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(keywords, i), name) == 0;
    };
    if (i == 0 && is("out")) {
      ++count;
    } else if (!is("axis") && !is("axes") && !is("keepdims")) {
      return -1;
    }
  }
  return count;
}

PyObject* route(PyObject* self, PyObject* const* args, std::size_t flaggedCount,
                PyObject* keywords) {
  PyObject* routes = reinterpret_cast<Router*>(self)->routes;
  const Py_ssize_t count = countOperands(PyVectorcall_NARGS(flaggedCount), keywords);
  for (Py_ssize_t i = 0; i < PyList_GET_SIZE(routes); ++i) {
    PyObject* known = PyList_GET_ITEM(routes, i);
    if (count >= 0 && PyTuple_GET_SIZE(known) == count + 1 &&
        std::equal(args, args + count, PySequence_Fast_ITEMS(known) + 1,
                   [](PyObject* operand, PyObject* key) { return keyOf(operand) == key; })) {
      const nb::object ufunc = nb::borrow(PyTuple_GET_ITEM(known, 0));
      return PyObject_Vectorcall(ufunc.ptr(), args, flaggedCount, keywords);
    }
  }
  const nb::object slowly = nb::steal(PyObject_GetAttrString(self, "_call"));
  return slowly ? PyObject_Vectorcall(slowly.ptr(), args, flaggedCount, keywords) : nullptr;
}

PyObject* createRouter(PyTypeObject* type, PyObject* /*args*/, PyObject* /*keywords*/) {
  // Before Python 3.12, a class written in Python doesn't inherit the fast way of being called.
  if (type->tp_call == PyVectorcall_Call) {
    type->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
  }
  nb::object routes = nb::steal(PyList_New(0));
  auto* self = routes ? reinterpret_cast<Router*>(type->tp_alloc(type, 0)) : nullptr;
  if (self != nullptr) {
    self->call = route;
    self->routes = routes.release().ptr();
  }
  return reinterpret_cast<PyObject*>(self);
}

nb::object makeRouterType() {
  static std::array<PyMemberDef, 2> members = {
      {{"_routes", T_OBJECT, offsetof(Router, routes), READONLY, nullptr}, {}}};
  routerType.tp_name = "mulga._core.UfuncRouter";
  routerType.tp_basicsize = sizeof(Router);
  routerType.tp_flags =
      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL;
  routerType.tp_vectorcall_offset = offsetof(Router, call);
  routerType.tp_call = PyVectorcall_Call;
  routerType.tp_new = createRouter;
  routerType.tp_members = members.data();
  // There is no `tp_clear`: the list can break any cycle that runs through it.
  routerType.tp_traverse = [](PyObject* self, visitproc visit, void* arg) {
    Py_VISIT(reinterpret_cast<Router*>(self)->routes);
    return 0;
  };
  routerType.tp_dealloc = [](PyObject* self) {
    PyObject_GC_UnTrack(self);
    Py_XDECREF(reinterpret_cast<Router*>(self)->routes);
    Py_TYPE(self)->tp_free(self);
  };
  if (PyType_Ready(&routerType) != 0) {
    throw nb::python_error();
  }
  return nb::borrow(reinterpret_cast<PyObject*>(&routerType));
}

using DescribedOperand = std::tuple<npy_intp, bool, std::vector<int>>;

void initializeLoop(UfuncLoop* loop, const std::vector<DescribedOperand>& described, bool isGeneral,
                    bool isParallel) {
  std::vector<UfuncLoop::Operand> operands;
  operands.reserve(described.size());
  for (const auto& [itemSize, isWritten, core] : described) {
    operands.push_back({.itemSize = itemSize, .isWritten = isWritten, .core = core});
  }
  new (loop) UfuncLoop(std::move(operands), isGeneral, isParallel);
}

bool hasObjectBlocks(nb::handle dispatcher) {
  const ir::Module& program = requireDispatcher(dispatcher).overloads.at(0)->program;
  return std::ranges::any_of(program.sites, [](const ir::Site& site) {
    return dynamic_cast<const infer::BlockSite*>(site.detail.get()) != nullptr;
  });
}

} // namespace

void bindUfuncFunctions(nb::module_& module) {
  using nb::arg;
  prepareUfuncLoops();
  module.attr("UfuncRouter") = makeRouterType();
  nb::class_<UfuncLoop>(module, "UfuncLoop").def("__init__", initializeLoop);
  module.def("has_object_blocks", hasObjectBlocks);
  module.def("make_ufunc", makeUfunc, arg(), arg(), arg(), arg(), arg().none(), arg().none(), arg(),
             arg(), arg());
}

} // namespace mulga::python
