use crate::check;

/// Two classes with the same members, so that only a type tells them apart.
const PETS: &str = "
//= pets.h
#include <map>
#include <memory>
#include <optional>
#include <vector>
struct Pet {};
struct Cat : Pet { int «1»age; Cat *«3»next(); };
struct Dog : Pet { int «2»age; Dog *«4»next(); Cat &rival(); };
//= a.cpp
#include \"pets.h\"
";

#[track_caller]
fn check_pets(code: &str) {
    check(&format!("{PETS}{code}\n"));
}

#[test]
fn chains_typedefs_and_auto() {
    check_pets(
        "
typedef Dog *Lead;
using Walk = Lead;
int f(Walk dog, Dog pack[]) {
    auto &cat = dog->‸4next()->rival();
    auto *kitten = cat.‸3next();
    return kitten->‸1age + (*dog).‸2age + pack[1].‸2age + (dog ? dog : nullptr)->‸2age;
}",
    );
}

#[test]
fn standard_containers_need_no_headers() {
    check_pets(
        "
void f(std::vector<std::unique_ptr<Dog>> dogs, std::map<Dog *, Cat> pairs, std::optional<Cat> cat) {
    for (auto &dog : dogs) dog->‸2age++;
    for (auto &[dog, cat] : pairs) dog->‸2age = cat.‸1age;
    pairs.find(nullptr)->second.‸1age = dogs.back().get()->‸2age + cat->‸1age;
    std::make_shared<Dog>()->‸4next();
}",
    );
}

#[test]
fn template_arguments_and_arrows() {
    check_pets(
        "
template <class T> struct Handle { T *operator->(); using Held = T; };
template <class T> struct Box : Handle<T> { T &get(); };
template <class T> T *first(Box<T> &);
template <class T> struct Prey { using Type = Dog; };
template <> struct Prey<Dog> { using Type = Cat; };
int f(Box<Dog> box, Handle<Cat>::Held cat, Prey<Dog>::Type prey) {
    return box->‸2age + box.get().‸2age + first(box)->‸2age + cat.‸1age + prey.‸1age;
}",
    );
}

#[test]
fn casts_and_lambdas() {
    check_pets(
        "
template <class To, class From> decltype(auto) dyn_cast(From *);
int f(Pet *pet) {
    auto dog = [&] { return static_cast<Dog *>(pet); };
    return ((Cat *)pet)->‸1age + dog()->‸2age + dyn_cast<Dog>(pet)->‸2age + (new Cat)->‸1age;
}",
    );
}

#[test]
fn tuples_and_variants() {
    check_pets(
        "int f(std::tuple<Cat, Dog> both) { return std::get<1>(both).‸2age + std::get<Cat>(both).‸1age; }",
    );
}

#[test]
fn a_constant_chooses_the_specialisation() {
    check_pets(
        "
template <class T> struct IsBig { static const bool value = false; };
template <> struct IsBig<long> : std::true_type {};
template <class T, bool = IsBig<T>::value> struct Guard { Cat pet; };
template <class T> struct Guard<T, true> { Dog pet; };
int f(Guard<char> small, Guard<long> big) { return small.pet.‸1age + big.pet.‸2age; }",
    );
}

#[test]
fn neither_a_deduction_guide_nor_a_specialisation_hides_the_template() {
    check(
        "
//= a.cpp
template <class T> struct «1»Span { Span(T *); };
template <class T> Span(T *) -> Span<T>;
template <> struct Span<void> { ‸1Span<char> bytes; };
void f(int *first) { ‸1Span<int> all = ‸1Span(first); }
",
    );
}
