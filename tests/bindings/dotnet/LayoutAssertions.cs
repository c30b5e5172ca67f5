using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Text.RegularExpressions;

namespace Jink.Tests
{
    /// <summary>
    /// Writes C++ that compiles only if the library's structs, enums and imported functions equal those of the headers.
    /// </summary>
    internal static class LayoutAssertions
    {
        private const BindingFlags Members = BindingFlags.Public | BindingFlags.Instance | BindingFlags.Static;

        // A value's "form" is 0 for void, -1 for a pointer, and otherwise its size.
        private const string Preamble = @"#include <array>
#include <type_traits>
#include <jink/cook.h>
#include <jink/jink.h>
template <class T> constexpr int form = std::is_pointer_v<T> ? -1 : int{sizeof(T)};
template <> constexpr int form<void> = 0;
template <class Result, class... Parameter> constexpr auto forms(Result (*)(Parameter...)) {
  return std::array{form<Result>, form<Parameter>...};
}";

        private static readonly Dictionary<Type, (string Name, string Prefix)> Enums = new()
        {
            [typeof(Status)] = ("jink_status", "JINK_ERROR_"),
            [typeof(ElementType)] = ("jink_type", "JINK_TYPE_"),
            [typeof(Batching)] = ("jink_batching", "JINK_BATCHING_"),
            [typeof(Isa)] = ("jink_isa", "JINK_ISA_"),
            [typeof(Strategy)] = ("jink_strategy", "JINK_STRATEGY_"),
            [typeof(WaitPolicy)] = ("jink_wait_policy", "JINK_WAIT_"),
            [typeof(Priority)] = ("jink_priority", "JINK_PRIORITY_"),
            [typeof(Weights)] = ("jink_weights", "JINK_WEIGHTS_"),
            [typeof(Precision)] = ("jink_precision", "JINK_PRECISION_"),
        };

        public static void Write(TextWriter output)
        {
            Type[] types = typeof(Model).Assembly.GetTypes();
            Type[] structs = types.Where(type => type.Name.StartsWith("jink_", StringComparison.Ordinal)).ToArray();
            Type[] enums = types.Where(type => type.IsEnum).ToArray();
            MethodInfo[] functions = types
                .SelectMany(type => type.GetMethods(Members))
                .Where(method => method.Attributes.HasFlag(MethodAttributes.PinvokeImpl))
                .ToArray();
            Expect.That(structs.Length > 0 && enums.Length > 0 && functions.Length > 0, "all three kinds are found");

            output.WriteLine(Preamble);
            foreach (Type type in structs) WriteStruct(output, type);
            foreach (Type type in enums) WriteEnum(output, type);
            foreach (MethodInfo function in functions) WriteFunction(output, function);
            Console.Error.WriteLine(
                $"Comparing {structs.Length} structs, {enums.Length} enums and {functions.Length} functions.");
        }

        private static void WriteStruct(TextWriter output, Type type)
        {
            string name = type.Name;
            FieldInfo[] fields = type.GetFields(Members);
            output.WriteLine($"static_assert(sizeof({name}) == {Marshal.SizeOf(type)});");
            foreach (FieldInfo field in fields)
            {
                string member = $"{name}::{field.Name}";
                int isFloat = field.FieldType == typeof(float) || field.FieldType == typeof(double) ? 1 : 0;
                IntPtr offset = Marshal.OffsetOf(type, field.Name);
                output.WriteLine($"static_assert(offsetof({name}, {field.Name}) == {offset});");
                output.WriteLine($"static_assert(form<decltype({member})> == {FormOf(field.FieldType)});");
                output.WriteLine($"static_assert(std::is_floating_point_v<decltype({member})> == {isFloat});");
            }

            // The binding needs a name for every field, even for one that fits in padding.
            string names = string.Join(", ", fields.Select(field => field.Name));
            output.WriteLine($"void bind({name} whole) {{ auto [{names}] = whole; }}");
        }

        // With -Werror=switch, the switch needs a case for every value.
        private static void WriteEnum(TextWriter output, Type type)
        {
            (string name, string prefix) = Enums[type];
            string cases = "";
            foreach (object value in Enum.GetValues(type))
            {
                string words = Regex.Replace(value.ToString(), "(?<=[a-z])(?=[A-Z])", "_").ToUpperInvariant();
                string constant = (value is Status.Ok or Status.Paused ? "JINK_" : prefix) + words;
                output.WriteLine($"static_assert({constant} == {(int)value});");
                cases += $"case {constant}: ";
            }
            output.WriteLine($"void cover({name} value) {{ switch (value) {{ {cases}break; }} }}");
        }

        private static void WriteFunction(TextWriter output, MethodInfo function)
        {
            IEnumerable<Type> types = function.GetParameters().Select(parameter => parameter.ParameterType);
            string forms = string.Join(", ", types.Prepend(function.ReturnType).Select(FormOf));
            output.WriteLine($"static_assert(forms({function.Name}) == std::array{{{forms}}});");
        }

        private static int FormOf(Type type)
        {
            if (type == typeof(void)) return 0;
            if (type.IsPointer || type.IsByRef || type == typeof(IntPtr)) return -1;
            if (type.IsSubclassOf(typeof(SafeHandle))) return -1;
            return Marshal.SizeOf(type.IsEnum ? type.GetEnumUnderlyingType() : type);
        }
    }
}
