/* sum and product. As in Java, an integer that overflows wraps around, and a decimal becomes null. */
#include "meta/rows/engines/functions/function.h"

static const MetaValue null_value = {.is_null = TRUE};

static gboolean set_integer(const MetaAggregator *self, MetaValue *total, MetaInt128 result, GError **error)
{
    total->integer = meta_wrap_integer((gint64)result, &self->field->type);
    return total->integer == result || !self->fails_on_overflow ||
           meta_fail(error, EINVAL, "the %s overflows %s, which fails Java's read too", self->function->name,
                     self->field->type_name);
}

/* A double has over twice a float's digits, so rounding its result gives what float arithmetic does. */
static gboolean set_real(const MetaAggregator *self, MetaValue *total, double result)
{
    total->real = self->field->type.kind == META_FLOAT ? (float)result : result;
    return TRUE;
}

static MetaUint128 magnitude(MetaInt128 number)
{
    return number < 0 ? -(MetaUint128)number : (MetaUint128)number;
}

static MetaValue decimal_if_it_fits(const MetaType *type, MetaUint128 digits, gboolean is_negative)
{
    if (digits >= (MetaUint128)meta_power_of_ten(type->precision))
        return null_value;
    return (MetaValue){.unscaled = is_negative ? -(MetaInt128)digits : (MetaInt128)digits};
}

static gboolean add_with_sign(MetaAggregator *self, MetaValue *total, const MetaValue *input, int sign,
                              GError **error)
{
    const MetaType *type = &self->field->type;
    if (meta_type_is_real(type))
        return set_real(self, total, total->real + sign * input->real);
    if (type->kind != META_DECIMAL)
        return set_integer(self, total, total->integer + sign * (MetaInt128)input->integer, error);
    MetaInt128 sum = 0;
    if (sign > 0 ? __builtin_add_overflow(total->unscaled, input->unscaled, &sum)
                 : __builtin_sub_overflow(total->unscaled, input->unscaled, &sum))
        *total = null_value;
    else if (meta_type_is_compact(type) && sum == (gint64)sum)
        total->unscaled = sum; /* Java does not hold this one to the column's precision */
    else
        *total = decimal_if_it_fits(type, magnitude(sum), sum < 0);
    return TRUE;
}

static gboolean add(MetaAggregator *self, MetaValue *total, const MetaValue *input, GError **error)
{
    return add_with_sign(self, total, input, 1, error);
}

static gboolean subtract(MetaAggregator *self, MetaValue *total, const MetaValue *input, GError **error)
{
    const MetaType *type = &self->field->type;
    if (input->is_null)
        return TRUE;
    if (!total->is_null)
        return add_with_sign(self, total, input, -1, error);
    total->is_null = FALSE;
    if (meta_type_is_real(type))
        return set_real(self, total, -input->real);
    if (type->kind != META_DECIMAL)
        return set_integer(self, total, -(MetaInt128)input->integer, error);
    *total = decimal_if_it_fits(type, magnitude(input->unscaled), input->unscaled > 0);
    return TRUE;
}

/* a × b ÷ divisor, rounded half up; or some number over 10^38. No operand exceeds 2^127. */
static MetaUint128 scaled(MetaUint128 a, MetaUint128 b, MetaUint128 divisor)
{
    const MetaUint128 too_much = (MetaUint128)1 << 127;
    MetaUint128 product = 0;
    if (!__builtin_mul_overflow(a, b, &product))
        return product / divisor + (2 * (product % divisor) >= divisor);

    /* Long multiplication in base 2, on a quotient and a remainder. */
    const MetaUint128 a_quotient = a / divisor;
    const MetaUint128 a_remainder = a % divisor;
    MetaUint128 quotient = 0;
    MetaUint128 remainder = 0;
    for (int bit = 127; bit >= 0 && quotient < too_much; bit--) {
        quotient = 2 * quotient + (2 * remainder >= divisor);
        remainder = 2 * remainder % divisor;
        if ((b >> bit & 1) != 0 && quotient < too_much) {
            quotient += a_quotient + (remainder + a_remainder >= divisor);
            remainder = (remainder + a_remainder) % divisor;
        }
    }
    return MIN(quotient, too_much) + (2 * remainder >= divisor);
}

static gboolean multiply(MetaAggregator *self, MetaValue *total, const MetaValue *input, GError **error)
{
    const MetaType *type = &self->field->type;
    if (meta_type_is_real(type))
        return set_real(self, total, total->real * input->real);
    if (type->kind != META_DECIMAL)
        return set_integer(self, total, (MetaInt128)total->integer * input->integer, error);
    *total = decimal_if_it_fits(
        type, scaled(magnitude(total->unscaled), magnitude(input->unscaled), meta_power_of_ten(type->scale)),
        (total->unscaled < 0) != (input->unscaled < 0));
    return TRUE;
}

static gboolean has_finite_quotient(MetaUint128 dividend, MetaUint128 divisor)
{
    while (divisor % 2 == 0)
        divisor /= 2;
    while (divisor % 5 == 0)
        divisor /= 5;
    return dividend % divisor == 0;
}

static gboolean divide(MetaAggregator *self, MetaValue *total, const MetaValue *input, GError **error)
{
    const MetaType *type = &self->field->type;
    if (total->is_null || input->is_null)
        return TRUE;
    if (meta_type_is_real(type))
        return set_real(self, total, total->real / input->real);
    MetaInt128 divisor = type->kind == META_DECIMAL ? input->unscaled : input->integer;
    if (divisor == 0)
        return meta_fail(error, EINVAL, "a record retracts 0 from a product, which fails Java's read too");
    if (type->kind != META_DECIMAL)
        return set_integer(self, total, total->integer / divisor, error);
    if (!has_finite_quotient(magnitude(total->unscaled), magnitude(divisor)))
        return meta_fail(error, EINVAL,
                         "a retraction leaves a product with endless digits, which fails Java's read too");
    *total = decimal_if_it_fits(
        type, scaled(magnitude(total->unscaled), meta_power_of_ten(type->scale), magnitude(divisor)),
        (total->unscaled < 0) != (divisor < 0));
    return TRUE;
}

static gboolean prepare(MetaAggregator *self, const MetaSchema *schema, GError **error)
{
    g_autofree char *option = g_strconcat(self->function->name, ".fail-on-overflow", NULL);
    self->fails_on_overflow = meta_aggregator_flag(self, schema, option);
    MetaTypeKind kind = self->field->type.kind;
    return meta_aggregator_expect(self, kind >= META_TINYINT && kind <= META_DECIMAL, "numbers", error);
}

const MetaAggregateFunction meta_function_sum = {
    .name = "sum", .prepare = prepare, .add = add, .retract = subtract, .skips_nulls = TRUE};
const MetaAggregateFunction meta_function_product = {
    .name = "product", .prepare = prepare, .add = multiply, .retract = divide, .skips_nulls = TRUE};
